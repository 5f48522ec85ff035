package audit

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func typicalAttempt() Record {
	return Record{
		Kind: Attempt, Call: "5f0c1d2e3a4b6978", User: "ops", Client: "editor 1.2", Door: "mcp", Tool: "file_read", Host: "web1",
		Args: []Arg{{"path", "/etc/os-release"}}, Decision: "allow", Rule: "profile standard",
	}
}

func typicalOutcome() Record {
	r := typicalAttempt()
	r.Kind, r.Args, r.Paths, r.Status, r.Duration = Outcome, nil, []string{"/usr/lib/os-release"}, "ok", 300*time.Microsecond
	r.Excerpt, r.OutputHash = `PRETTY_NAME="Debian GNU/Linux 12 (bookworm)"\nNAME="Debian GNU/Linux"\nVERSION_ID="12"`, genesis
	return r
}

func mustAppend(tb testing.TB, l *Log, records ...Record) Receipt {
	tb.Helper()
	receipt, err := l.Append(tb.Context(), records...)
	if err != nil {
		tb.Fatal(err)
	}
	return receipt
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got error %v, want %q", err, want)
	}
}

// verified returns the chain in dir, checked by Verify and, independently, as docs/audit.md says.
func verified(t *testing.T, dir string) []Record {
	t.Helper()
	r := mustRead(t, dir)
	head, err := r.Verify(t.Context(), "")
	must(t, err)
	var export bytes.Buffer
	must(t, r.Export(t.Context(), &export))
	var records []Record
	prev, removed := strings.Repeat("0", 64), int64(0)
	if head.Cut != nil {
		prev, removed = head.Cut.Through.Hash, head.Cut.Through.Seq
	}
	for line := range bytes.Lines(export.Bytes()) {
		var record Record
		must(t, json.Unmarshal(line, &record))
		records = append(records, record)
		hash := fmt.Sprintf("%x", sha256.Sum256(line[:len(line)-1-75]))
		if record.Hash != hash || record.Prev != prev || record.Seq != removed+int64(len(records)) || len(line) > 7800 {
			t.Fatalf("line %d breaks the documented rules: %s", len(records), line)
		}
		prev = hash
	}
	if want := (Head{removed + int64(len(records)), prev}); head.Head != want {
		t.Fatalf("head is %v, want %v", head, want)
	}
	return records
}

func TestRecordComesBackWhole(t *testing.T) {
	onBoth(t, func(t *testing.T) {
		dir := newPlace(t)
		if !shared(dir) {
			dir = filepath.Join(dir, "odd ?#%41 name", "auscult")
		}
		want := typicalOutcome()
		want.Time = time.Date(2027, 1, 2, 3, 4, 5, 6, time.FixedZone("", 3600))
		want.Args, want.Programs = []Arg{{"match", "<é\"\\\n\x00>"}}, []string{"journalctl"}
		want.Identity, want.Sudo, want.Redactions = "ops@web1", true, 2
		forged := want
		forged.Seq, forged.Prev, forged.Hash, forged.Spooled, forged.Clipped, forged.Source = 9, "p", "h", true, []string{"x"}, "s"
		if receipt := mustAppend(t, openLog(t, dir), forged, typicalAttempt()); receipt.Spooled {
			t.Fatalf("spooled: %s", receipt.Why)
		}
		got := verified(t, dir)
		want.Seq, want.Prev, want.Hash = 1, genesis, got[1].Prev
		if diff := cmp.Diff(want, got[0]); diff != "" {
			t.Error(diff)
		}
		if got[1].Time.IsZero() {
			t.Error("the log set no time")
		}
	})
}

func TestFilesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no modes")
	}
	dir := filepath.Join(t.TempDir(), "state")
	modes := map[string]os.FileMode{"": 0o700, fileName: 0o600, fileName + "-wal": 0o600, fileName + "-shm": 0o600}
	for _, when := range []string{"new", "loosened"} {
		l := openLog(t, dir)
		mustAppend(t, l, typicalAttempt())
		must(t, l.Close())
		for name, want := range modes {
			info, err := os.Stat(filepath.Join(dir, name))
			must(t, err)
			if info.Mode().Perm() != want {
				t.Errorf("%s: %q has mode %v", when, name, info.Mode())
			}
			must(t, os.Chmod(filepath.Join(dir, name), 0o755))
		}
	}
}

func TestOpenAndReadCreateNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	must(t, Open(dir).Close())
	if _, err := Read(t.Context(), dir); !errors.Is(err, ErrNoLog) {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat(dir); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the directory: %v", err)
	}
	must(t, os.Mkdir(dir, 0o700))
	must(t, os.WriteFile(filepath.Join(dir, fileName), nil, 0o600))
	if _, err := Read(t.Context(), dir); !errors.Is(err, ErrNoLog) {
		t.Errorf("an emptied log: got %v", err)
	}
}

func TestOtherFilesAreRefusedAndLeftAlone(t *testing.T) {
	t.Setenv("XDG_RUNTIME_DIR", t.TempDir())
	for want, prepare := range map[string]func(dir string){
		"another program's database": func(dir string) { must(t, runSQL(t, dir, "CREATE TABLE records (x)")) },
		"has format 2": func(dir string) {
			must(t, runSQL(t, dir, fmt.Sprintf("PRAGMA application_id=%d; PRAGMA user_version=2", applicationID)))
		},
		"not a database": func(dir string) {
			must(t, os.WriteFile(filepath.Join(dir, fileName), bytes.Repeat([]byte("my notes\n"), 100), 0o600))
		},
		"malformed": func(dir string) {
			must(t, runSQL(t, dir, readFixture(t)))
			must(t, os.Truncate(filepath.Join(dir, fileName), pageSize+100))
		},
	} {
		dir := t.TempDir()
		prepare(dir)
		before, err := os.ReadFile(filepath.Join(dir, fileName))
		must(t, err)
		l := openLog(t, dir)
		l.Warm()
		_, err = l.Append(t.Context(), typicalAttempt())
		wantError(t, err, want)
		wantError(t, l.NoteConfig(t.Context(), "file", "digest", Record{}), want)
		_, err = Read(t.Context(), dir)
		wantError(t, err, want)
		after, err := os.ReadFile(filepath.Join(dir, fileName))
		if err != nil || !bytes.Equal(before, after) {
			t.Errorf("%s: the file changed (%v)", want, err)
		}
	}
}

func readFixture(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("testdata/format1.sql")
	must(t, err)
	return string(text)
}

func TestFormat1StillOpens(t *testing.T) {
	dir := t.TempDir()
	must(t, runSQL(t, dir, readFixture(t)))
	if n := len(verified(t, dir)); n != 4 {
		t.Fatalf("%d records", n)
	}
	l := openLog(t, dir)
	must(t, l.NoteConfig(t.Context(), "/etc/auscult/config.toml", "d1", Record{}))
	mustAppend(t, l, typicalAttempt())
	if n := len(verified(t, dir)); n != 5 {
		t.Fatalf("%d records", n)
	}
}

func TestOnlyChangesOfConfigurationAreRecorded(t *testing.T) {
	onBoth(t, func(t *testing.T) {
		dir := newPlace(t)
		for _, note := range []string{"a=1", "a=1", "b=1", "a=1", "a=2", "a=1", "=", "="} {
			l := openLog(t, dir)
			source, digest, _ := strings.Cut(note, "=")
			must(t, l.NoteConfig(t.Context(), source, digest, Record{}))
			must(t, l.Close())
		}
		var got []string
		for _, r := range verified(t, dir) {
			got = append(got, fmt.Sprint(r.Kind, " ", r.Source, "=", r.Digest))
		}
		if diff := cmp.Diff([]string{"config a=1", "config b=1", "config a=2", "config a=1", "config defaults="}, got); diff != "" {
			t.Error(diff)
		}
	})
}

func TestWaitingAppendsShareOneCommit(t *testing.T) {
	onBoth(t, func(t *testing.T) {
		const callers = 40
		dir := newPlace(t)
		l := openLog(t, dir)
		l.Warm()
		l.writer.Lock() // as during a slow commit
		before := l.ledger.commits
		var wg sync.WaitGroup
		for i := range callers {
			wg.Go(func() {
				call := strconv.Itoa(i)
				if _, err := l.Append(t.Context(), Record{Call: call}, Record{Call: call}); err != nil {
					t.Error(err)
				}
			})
		}
		for queued := 0; queued < 2*callers; time.Sleep(time.Millisecond) {
			l.mu.Lock()
			if l.waiting != nil {
				queued = len(l.waiting.entries)
			}
			l.mu.Unlock()
		}
		l.writer.Unlock()
		wg.Wait()
		records := verified(t, dir)
		if commits := l.ledger.commits - before; commits != 1 || len(records) != 2*callers {
			t.Fatalf("%d commits, %d records", commits, len(records))
		}
		for i := 0; i < len(records); i += 2 {
			if records[i].Call != records[i+1].Call {
				t.Errorf("one Append was split at record %d", i+1)
			}
		}
	})
}

func TestCancelledCallIsRecorded(t *testing.T) {
	onBoth(t, func(t *testing.T) {
		dir := newPlace(t)
		l := openLog(t, dir)
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		_, err := l.Append(ctx, typicalOutcome())
		must(t, err)
		must(t, l.Close())
		_, err = l.Append(t.Context(), typicalOutcome())
		wantError(t, err, "closed")
		if n := len(verified(t, dir)); n != 1 {
			t.Errorf("%d records", n)
		}
	})
}

func TestRemovedLogIsNotWrittenInto(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	l := openLog(t, dir)
	mustAppend(t, l, Record{Call: "before"})
	must(t, os.RemoveAll(dir))
	mustAppend(t, l, Record{Call: "after"})
	if got := verified(t, dir); len(got) != 1 || got[0].Call != "after" {
		t.Errorf("got %v", got)
	}
}

func TestWALIsKeptAndStaysShort(t *testing.T) {
	dir := t.TempDir()
	for range 60 {
		l := openLog(t, dir)
		mustAppend(t, l, typicalAttempt())
		mustAppend(t, l, typicalOutcome())
		must(t, l.Close())
	}
	wal, err := os.Stat(filepath.Join(dir, fileName+"-wal"))
	must(t, err)
	if frames := wal.Size() / frameSize; frames < tidyFrames || frames > tidyFrames+16 {
		t.Errorf("the WAL has %d frames", frames)
	}
	if n := len(verified(t, dir)); n != 120 {
		t.Errorf("%d records", n)
	}
}

func TestIdleServerMovesItsWALIntoTheDatabase(t *testing.T) {
	dir := t.TempDir()
	l := openLog(t, dir)
	l.Warm()
	for range tidyCommits + 8 {
		mustAppend(t, l, typicalAttempt())
	}
	for tidied := false; !tidied; time.Sleep(idleAfter / 4) {
		l.writer.Lock()
		tidied = l.ledger.commits < tidyCommits
		l.writer.Unlock()
	}
	for name, least := range map[string]int64{fileName: 4 * pageSize, fileName + "-wal": walBytes} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Size() < least {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
	if n := len(verified(t, dir)); n != tidyCommits+8 {
		t.Errorf("%d records", n)
	}
}
