package audit

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

const dropTriggers = "DROP TRIGGER no_update; DROP TRIGGER no_delete; DROP TRIGGER no_replace;"

func logOf(t *testing.T, n int) (dir string) {
	t.Helper()
	dir = newPlace(t)
	l := openLog(t, dir)
	mustAppend(t, l, slices.Repeat([]Record{typicalAttempt()}, n)...)
	must(t, l.Close())
	return dir
}

func wantBroken(t *testing.T, dir string, seq int64, why string) {
	t.Helper()
	_, err := mustRead(t, dir).Verify(t.Context(), "")
	wantError(t, err, why)
	if broken, ok := errors.AsType[*BrokenError](err); !ok || broken.Seq != seq {
		t.Fatalf("got %v, want record %d", err, seq)
	}
}

func TestTriggersRefuseChanges(t *testing.T) {
	onBoth(t, func(t *testing.T) {
		dir := logOf(t, 3)
		third := "REPLACE INTO records VALUES (3, '')"
		if shared(dir) {
			third = "TRUNCATE records"
		}
		for _, change := range []string{"UPDATE records SET line = ''", "DELETE FROM records", third} {
			wantError(t, runSQL(t, dir, change), "append-only")
		}
		verified(t, dir)
	})
}

func TestVerifyNamesTheFirstBadRecord(t *testing.T) {
	onBoth(t, func(t *testing.T) {
		// forge makes a line with a right hash, to follow record seq.
		forge := func(chain []Record, seq int) string {
			head := Head{int64(seq), chain[seq-1].Hash}
			return string(head.link([]byte(`{"kind":"attempt"}`)))
		}
		for _, c := range []struct {
			name, change string
			follows      int // for a forged line, which takes the place of %s
			seq          int64
			why          string
		}{
			{"edited", "UPDATE records SET line = replace(line, 'web1', 'web2') WHERE seq >= 4", 0, 4, "altered"},
			{"text after the hash", "UPDATE records SET line = line || ' ' WHERE seq = 4", 0, 4, "altered"},
			{"emptied", "UPDATE records SET line = '' WHERE seq = 4", 0, 4, "altered"},
			{"first removed", "DELETE FROM records WHERE seq = 1", 0, 1, "missing"},
			{"removed", "DELETE FROM records WHERE seq IN (4, 5)", 0, 4, "up to 5"},
			{"removed and renumbered", "DELETE FROM records WHERE seq = 4; UPDATE records SET seq = seq - 1 WHERE seq > 4", 0, 4, "does not follow"},
			{"swapped", "UPDATE records SET seq = -seq WHERE seq IN (4, 5); UPDATE records SET seq = 9 + seq WHERE seq < 0", 0, 4, "does not follow"},
			{"tail cut", "DELETE FROM records WHERE seq > 6", 0, 7, "missing"},
			{"all removed", "DELETE FROM records", 0, 1, "missing"},
			{"inserted before", "INSERT INTO records VALUES (-1, '{}')", 0, -1, "inserted"},
			{"inserted after", "INSERT INTO records VALUES (9, '%s')", 8, 9, "inserted"},
			{"inserted within", "UPDATE records SET seq = -seq WHERE seq > 3; UPDATE records SET seq = 1 - seq WHERE seq < 0; INSERT INTO records VALUES (4, '%s')", 3, 5, "does not follow"},
			{"rewritten", "UPDATE records SET line = '%s' WHERE seq = 4", 3, 5, "does not follow"},
			{"last rewritten", "UPDATE records SET line = '%s' WHERE seq = 8", 7, 8, "rewritten"},
		} {
			t.Run(c.name, func(t *testing.T) {
				dir := logOf(t, 8)
				if c.follows > 0 {
					c.change = fmt.Sprintf(c.change, forge(verified(t, dir), c.follows))
				}
				must(t, runSQL(t, dir, dropTriggers+c.change))
				wantBroken(t, dir, c.seq, c.why)
			})
		}
	})
}

func TestCutTailStaysVisible(t *testing.T) {
	onBoth(t, func(t *testing.T) {
		dir := logOf(t, 8)
		must(t, runSQL(t, dir, dropTriggers+"DELETE FROM records WHERE seq > 6"))
		mustAppend(t, openLog(t, dir), typicalAttempt(), typicalAttempt(), typicalAttempt())
		wantBroken(t, dir, 7, "up to 8")
	})
}

func TestAnchorCatchesACarefulCut(t *testing.T) {
	onBoth(t, func(t *testing.T) {
		dir := logOf(t, 8)
		chain := verified(t, dir)
		must(t, runSQL(t, dir, dropTriggers+"DELETE FROM records WHERE seq > 6; UPDATE head SET seq = 6, hash = '"+chain[5].Hash+"'"))
		r := mustRead(t, dir)
		_, err := r.Verify(t.Context(), chain[2].Hash)
		must(t, err)
		_, err = r.Verify(t.Context(), chain[7].Hash)
		wantError(t, err, "cut, rewritten or replaced")
	})
}

func TestVerifyFindsADamagedPage(t *testing.T) {
	dir := logOf(t, 100)
	must(t, runSQL(t, dir, "PRAGMA wal_checkpoint(TRUNCATE)"))
	path := filepath.Join(dir, fileName)
	file, err := os.ReadFile(path)
	must(t, err)
	start := bytes.Index(file, []byte(`"seq":50,`)) / pageSize * pageSize
	first := int64(50)
	for bytes.Contains(file[start:start+pageSize], fmt.Appendf(nil, `"seq":%d,`, first-1)) {
		first--
	}
	clear(file[start : start+pageSize])
	must(t, os.WriteFile(path, file, 0o600))
	wantBroken(t, dir, first, "cannot be read")
}
