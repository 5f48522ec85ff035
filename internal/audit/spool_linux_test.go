package audit

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// blockedDir returns a state directory that cannot be created until unblock is called.
// Full and read-only disks need mounts, so test/lab has those.
func blockedDir(t *testing.T) (dir string, unblock func()) {
	t.Helper()
	t.Setenv("XDG_RUNTIME_DIR", t.TempDir())
	obstacle := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(obstacle, nil, 0o600))
	return filepath.Join(obstacle, "state"), func() { must(t, os.Remove(obstacle)) }
}

func spoolPath(dir string) string { return filepath.Join(spoolDirs(dir)[0], spoolFile) }

func mustSpool(t *testing.T, l *Log, calls ...string) {
	t.Helper()
	for _, call := range calls {
		if receipt := mustAppend(t, l, Record{Call: call}); !receipt.Spooled || !strings.HasSuffix(receipt.Why, "state cannot be created") {
			t.Fatalf("got %+v", receipt)
		}
	}
}

// wantCalls compares the records' calls and digests; a star marks those that were spooled.
func wantCalls(t *testing.T, records []Record, want ...string) {
	t.Helper()
	var got []string
	for _, r := range records {
		got = append(got, r.Call+r.Digest+map[bool]string{true: "*"}[r.Spooled])
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestSpoolIsListedAndThenMerged(t *testing.T) {
	dir, unblock := blockedDir(t)
	l := openLog(t, dir)
	for range 2 {
		must(t, l.NoteConfig(t.Context(), "file", "digest", Record{}))
	}
	mustSpool(t, l, "a", "b", "c")
	for path, want := range map[string]os.FileMode{spoolPath(dir): 0o600, filepath.Dir(spoolPath(dir)): 0o700} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
	listed, more, err := mustRead(t, dir).List(t.Context(), Filter{}, 2)
	if err != nil || !more {
		t.Fatal(more, err)
	}
	wantCalls(t, listed, "b*", "c*")

	unblock()
	if mustAppend(t, l, Record{Call: "d"}).Spooled {
		t.Error("still spooling")
	}
	wantCalls(t, verified(t, dir), "digest*", "a*", "b*", "c*", "d")
	if _, err := os.Stat(spoolPath(dir)); err == nil {
		t.Error("the spool is still there")
	}
}

func TestSpoolThatOutlivesItsMergeIsNotRepeated(t *testing.T) {
	dir, unblock := blockedDir(t)
	l := openLog(t, dir)
	mustSpool(t, l, "a", "b")
	saved, err := os.ReadFile(spoolPath(dir))
	must(t, err)
	unblock()
	l.Warm()

	// As after a crash between the commit and the removal, with more spooled since.
	must(t, os.WriteFile(spoolPath(dir), saved, 0o600))
	spool := func(call string) {
		entries, err := encodeNew([]Record{{Call: call}}, "", "")
		must(t, err)
		must(t, divert(l.spools, entries))
	}
	spool("c")
	if n, err := mustRead(t, dir).Spooled(); n != 1 || err != nil {
		t.Errorf("%d spooled, %v", n, err)
	}
	l.Warm()
	spool("d") // a new file, to which the old mark does not apply
	l.Warm()
	wantCalls(t, verified(t, dir), "a*", "b*", "c*", "d*")
}

func TestTornSpoolLosesOnlyTheUnacknowledged(t *testing.T) {
	for cut, want := range map[int][]string{1: {"a*", "c*"}, 20: {"a*", "c*"}, -5: {"c*"}} {
		dir, unblock := blockedDir(t)
		l := openLog(t, dir)
		mustSpool(t, l, "a", "b")
		info, err := os.Stat(spoolPath(dir))
		must(t, err)
		must(t, os.Truncate(spoolPath(dir), (info.Size()-int64(cut))%info.Size()))
		mustSpool(t, l, "c")
		unblock()
		l.Warm()
		wantCalls(t, verified(t, dir), want...)
	}
}

func TestDamagedSpoolIsAnError(t *testing.T) {
	for text, want := range map[string]string{
		"notes\n":                         "first line is damaged",
		`{"v":2,"spool":"X"}` + "\n":      "has format 2",
		`{"v":1,"spool":"X"}` + "\n{no\n": "line at byte 20 is damaged",
	} {
		dir, unblock := blockedDir(t)
		l := openLog(t, dir)
		mustSpool(t, l, "a")
		must(t, os.WriteFile(spoolPath(dir), []byte(text), 0o600))
		unblock()
		_, err := l.Append(t.Context(), Record{})
		wantError(t, err, want)
	}
}

func TestSpoolIsBounded(t *testing.T) {
	dir, _ := blockedDir(t)
	l := openLog(t, dir)
	mustSpool(t, l, "a")
	f, err := os.OpenFile(spoolPath(dir), os.O_WRONLY, 0)
	must(t, err)
	defer f.Close()
	_, err = f.WriteAt([]byte("\n"), maxSpool-10)
	must(t, err)
	_, err = l.Append(t.Context(), Record{})
	wantError(t, err, "limit of 32 MiB")
}

func TestSpoolOfSomeoneElseIsNeitherWrittenNorMerged(t *testing.T) {
	for name, spoil := range map[string]func(t *testing.T, dir string){
		"open to others": func(t *testing.T, dir string) { must(t, os.Chmod(dir, 0o777)) },
		"symlink": func(t *testing.T, dir string) {
			must(t, os.Rename(dir, dir+".real"))
			must(t, os.Symlink(dir+".real", dir))
		},
		"another owner": func(t *testing.T, dir string) {
			if os.Chown(dir, os.Geteuid()+1, -1) != nil {
				t.Skip("needs root")
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir, unblock := blockedDir(t)
			l := openLog(t, dir)
			mustSpool(t, l, "planted")
			spoil(t, filepath.Dir(spoolPath(dir)))
			_, err := l.Append(t.Context(), Record{Call: "refused"})
			wantError(t, err, errNotOurs.Error())
			unblock()
			mustAppend(t, l, Record{Call: "a"})
			wantCalls(t, verified(t, dir), "a")
		})
	}
}

func TestKilledMergersMergeExactlyOnce(t *testing.T) {
	dir, unblock := blockedDir(t)
	records := make([]Record, 40*mergeBatch)
	for i := range records {
		records[i].Call = strconv.Itoa(i)
	}
	mustAppend(t, openLog(t, dir), records...)
	unblock()

	// Two at a time, killed as soon as the chain has grown.
	for range 3 {
		before := headOf(t, dir)
		mergers := []*writer{startWriter(t, dir, "x"), startWriter(t, dir, "y")}
		for headOf(t, dir) == before {
			time.Sleep(time.Millisecond)
		}
		for _, w := range mergers {
			w.kill()
		}
	}
	openLog(t, dir).Warm()
	merged := slices.DeleteFunc(verified(t, dir), func(r Record) bool { return !r.Spooled })
	if !slices.EqualFunc(merged, records, func(a, b Record) bool { return a.Call == b.Call }) {
		t.Errorf("merged %d records of %d, or in another order", len(merged), len(records))
	}
}

func headOf(t *testing.T, dir string) int64 {
	t.Helper()
	r, err := Read(t.Context(), dir)
	must(t, err)
	defer r.Close()
	return r.head.Seq
}

func TestProcessesShareASpool(t *testing.T) {
	dir, unblock := blockedDir(t)
	acknowledged := writeAndKill(t, dir, 30)
	unblock()
	openLog(t, dir).Warm()
	wantEachOnce(t, verified(t, dir), acknowledged)
}

// FuzzSpool wants an error or progress from whatever a spool holds.
func FuzzSpool(f *testing.F) {
	f.Add([]byte(`{"v":1,"spool":"X"}` + "\n" + `{"kind":"attempt"}` + "\n" + `{"kind":"out`))
	f.Add([]byte("\n"))
	dir := filepath.Join(f.TempDir(), "spool")
	must(f, os.Mkdir(dir, 0o700))
	f.Fuzz(func(t *testing.T, text []byte) {
		must(t, os.WriteFile(filepath.Join(dir, spoolFile), text, 0o600))
		n, err := (&Reader{spools: []string{dir}}).Spooled()
		if want := max(0, strings.Count(string(text), "\n")-1); err == nil && n != want {
			t.Errorf("read %d records of %d", n, want)
		}
	})
}
