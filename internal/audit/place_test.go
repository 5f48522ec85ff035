package audit

import (
	"database/sql"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/store/storetest"
)

// onBoth runs test with logs in SQLite, and with logs in PostgreSQL. A log's place is a directory or a URL.
func onBoth(t *testing.T, test func(*testing.T)) {
	t.Parallel()
	t.Run("sqlite", test)
	t.Run("postgres", test)
}

func newPlace(tb testing.TB) string {
	if strings.Contains(tb.Name(), "/postgres") {
		return storetest.URL(tb)
	}
	return tb.TempDir()
}

func shared(place string) bool { return strings.HasPrefix(place, "postgres://") }

// openLog keeps a test's spool out of /dev/shm, provided that it set XDG_RUNTIME_DIR.
func openLog(tb testing.TB, place string) *Log {
	l := Open(place)
	if shared(place) {
		l = OpenIn(storetest.Open(tb, place), "")
	}
	l.spools = l.spools[:min(1, len(l.spools))]
	tb.Cleanup(func() { must(tb, l.Close()) })
	return l
}

func read(tb testing.TB, place string) (*Reader, error) {
	if shared(place) {
		return ReadIn(tb.Context(), storetest.Open(tb, place), "")
	}
	return Read(tb.Context(), place)
}

func mustRead(tb testing.TB, place string) *Reader {
	tb.Helper()
	r, err := read(tb, place)
	must(tb, err)
	tb.Cleanup(func() { must(tb, r.Close()) })
	return r
}

// runSQL is someone with the sqlite3 program, or psql.
func runSQL(t *testing.T, place, statements string) error {
	t.Helper()
	driver, name := "sqlite", filepath.Join(place, fileName)
	if shared(place) {
		driver, name = "pgx", place
		statements = strings.Replace(statements, dropTriggers, "ALTER TABLE records DISABLE TRIGGER ALL;", 1)
	}
	db, err := sql.Open(driver, name)
	must(t, err)
	_, err = db.ExecContext(t.Context(), statements)
	return errors.Join(err, db.Close())
}
