package audit

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	day = 24 * time.Hour
	// expiring ends the name of a directory whose writer processes append old records, and cut them.
	expiring = "-expiring"
)

func aged(n int, age time.Duration, text string) []Record {
	return slices.Repeat([]Record{{Kind: Attempt, Time: time.Now().Add(-age), Excerpt: text}}, n)
}

func count(records []Record, keep func(Record) bool) (n int) {
	for _, r := range records {
		if keep(r) {
			n++
		}
	}
	return n
}

// cutLog holds records 6 to 8, the cut of 1 to 5, and one more.
func cutLog(t *testing.T) (dir string, before []Record) {
	t.Helper()
	dir = newPlace(t)
	l := openLog(t, dir)
	mustAppend(t, l, slices.Concat(aged(5, 40*day, "expired"), aged(1, 29*day, "kept"), aged(2, 40*day, "out of order"))...)
	before = verified(t, dir)
	l.Configure(Settings{MaxAge: 30 * day})
	mustAppend(t, l, typicalAttempt())
	return dir, before
}

func TestOldRecordsAreCut(t *testing.T) {
	onBoth(t, func(t *testing.T) {
		dir, before := cutLog(t)
		after := verified(t, dir)
		if cut := after[3]; len(after) != 5 || after[0].Seq != 6 || cut.Kind != Cut || *cut.Through != (Head{5, before[4].Hash}) {
			t.Fatalf("got %+v", after)
		}
		r := mustRead(t, dir)
		for _, kept := range before[4:] {
			_, err := r.Verify(t.Context(), kept.Hash)
			must(t, err)
		}
		_, err := r.Verify(t.Context(), before[3].Hash)
		wantError(t, err, "among the first 5")
		wantError(t, runSQL(t, dir, "DELETE FROM records"), "append-only")
		if shared(dir) {
			return
		}
		must(t, runSQL(t, dir, "PRAGMA wal_checkpoint(TRUNCATE)"))
		if file, err := os.ReadFile(filepath.Join(dir, fileName)); err != nil || strings.Contains(string(file), "expired") {
			t.Errorf("removed records are still in the file (%v)", err)
		}
	})
}

func TestRemovedStartIsNoCut(t *testing.T) {
	onBoth(t, func(t *testing.T) {
		dir, _ := cutLog(t)
		must(t, runSQL(t, dir, dropTriggers+"DELETE FROM records WHERE seq < 8"))
		wantBroken(t, dir, 6, "up to 7")

		// Nor does a later cut cover it up.
		l := openLog(t, dir)
		l.Configure(Settings{MaxAge: day})
		if receipt := mustAppend(t, l, typicalAttempt()); !strings.Contains(receipt.Warning, "record 6 is missing") {
			t.Errorf("got %+v", receipt)
		}
		wantBroken(t, dir, 6, "up to 7")
	})
}

func TestCallerCannotForgeACut(t *testing.T) {
	onBoth(t, func(t *testing.T) {
		dir := logOf(t, 3)
		through := Head{2, verified(t, dir)[1].Hash}
		text := fmt.Sprintf(`","kind":"cut","through":{"seq":2,"hash":%q},"x":"`, through.Hash)
		mustAppend(t, openLog(t, dir), Record{Kind: Cut, Through: &through}, Record{Kind: Attempt, Tool: text})
		must(t, runSQL(t, dir, dropTriggers+"DELETE FROM records WHERE seq <= 2"))
		wantBroken(t, dir, 1, "up to 2")
	})
}

func TestFloodEvictsNothingRecent(t *testing.T) {
	onBoth(t, func(t *testing.T) {
		const limit = 3 << 20
		bulk := strings.Repeat("x", 7000)
		for minAge, oldLeft := range map[time.Duration]int{0: 200, 30 * day: 0} {
			dir := newPlace(t)
			l := openLog(t, dir)
			l.Configure(Settings{MaxBytes: limit, MinAge: minAge})
			mustAppend(t, l, slices.Concat(aged(200, 31*day, "old"+bulk), aged(3, 29*day, "evidence"))...)
			var warned bool
			var err error
			for i := 0; i < 100 && err == nil; i++ {
				var receipt Receipt
				receipt, err = l.Append(t.Context(), aged(10, 0, bulk)...)
				warned = warned || strings.Contains(receipt.Warning, "calls are refused")
			}
			if !errors.Is(err, ErrFull) || !warned {
				t.Fatalf("min age %v: got %v, warned %v", minAge, err, warned)
			}
			mustAppend(t, l, typicalOutcome())
			records := verified(t, dir)
			old := count(records, func(r Record) bool { return strings.HasPrefix(r.Excerpt, "old") })
			if evidence := count(records, func(r Record) bool { return r.Excerpt == "evidence" }); evidence != 3 || old != oldLeft {
				t.Errorf("min age %v: %d old records and %d recent ones are left", minAge, old, evidence)
			}
			if file, err := os.Stat(l.path); !shared(dir) && (err != nil || file.Size() > limit+limit/10) {
				t.Errorf("the file has %d bytes (%v)", file.Size(), err)
			}
			l.Configure(Settings{MaxBytes: 2 * limit})
			mustAppend(t, l, typicalAttempt())
		}
	})
}

func TestCutConfigurationIsRecordedAgain(t *testing.T) {
	onBoth(t, func(t *testing.T) {
		dir := newPlace(t)
		l := openLog(t, dir)
		must(t, l.NoteConfig(t.Context(), "cli", "d1", Record{Time: time.Now().Add(-2 * day)}))
		l.Configure(Settings{MaxAge: day})
		mustAppend(t, l, typicalAttempt())
		must(t, l.NoteConfig(t.Context(), "cli", "d1", Record{}))
		if records := verified(t, dir); len(records) != 3 || records[2].Kind != Config {
			t.Errorf("got %+v", records)
		}
	})
}

func TestReaderOvertakenByACutSaysSo(t *testing.T) {
	onBoth(t, func(t *testing.T) {
		dir := newPlace(t)
		l := openLog(t, dir)
		mustAppend(t, l, aged(3, 2*day, "")...)
		r := mustRead(t, dir)
		l.Configure(Settings{MaxAge: day})
		mustAppend(t, l, typicalAttempt())
		_, err := r.Verify(t.Context(), "")
		wantError(t, err, "run the command again")
		wantError(t, r.Export(t.Context(), io.Discard), "run the command again")
	})
}

func TestKilledWritersLeaveWholeCuts(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state"+expiring)
	for _, enough := range []int{2, 5, 10, 20} {
		// Each round starts a log, since a cut is itself recent and shields what follows it.
		must(t, os.RemoveAll(dir))
		acknowledged := writeAndKill(t, dir, enough)
		records := verified(t, dir)
		cuts := count(records, func(r Record) bool { return r.Kind == Cut })
		if calls := int(records[len(records)-1].Seq) - cuts; cuts == 0 || calls < len(acknowledged) {
			t.Errorf("%d cuts and %d calls, of %d acknowledged", cuts, calls, len(acknowledged))
		}
	}
}
