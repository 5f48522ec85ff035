package audit

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const (
	fileName      = "audit.db"
	applicationID = 0x41555343 // "AUSC"
	// lockWait is how long another process may hold the database, or the spool, before we give up.
	lockWait = 10 * time.Second
)

// Only records is the log. head is where the next record attaches, so that a cut tail stays a gap;
// marks remembers the last digest of each configuration, how far each spool has been merged, and the last cut.
const schema = `
CREATE TABLE records (seq INTEGER PRIMARY KEY, line TEXT NOT NULL) STRICT;
CREATE TABLE head (seq INTEGER NOT NULL, hash TEXT NOT NULL) STRICT;
CREATE TABLE marks (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT, WITHOUT ROWID;
CREATE TRIGGER no_update BEFORE UPDATE ON records BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;
` + noDelete + `
CREATE TRIGGER no_replace BEFORE INSERT ON records WHEN new.seq <= (SELECT max(seq) FROM records) BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;
INSERT INTO head VALUES (0, '` + genesis + `');
`

const noDelete = "CREATE TRIGGER no_delete BEFORE DELETE ON records BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;"

// database is one connection, for one goroutine at a time.
type database struct {
	*sql.Conn
	pool *sql.DB
}

// connect never creates the file. options are URI parameters.
func connect(ctx context.Context, path, options string) (database, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return database{}, err
	}
	uri := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: fmt.Sprintf("%s&_error_rc=1&_busy_timeout=%d", options, lockWait.Milliseconds()),
	}
	pool, err := sql.Open("sqlite", uri.String())
	if err != nil {
		return database{}, err
	}
	conn, err := pool.Conn(ctx)
	if err != nil {
		return database{}, errors.Join(err, pool.Close())
	}
	return database{conn, pool}, nil
}

func (db database) Close() error { return errors.Join(db.Conn.Close(), db.pool.Close()) }

func (db database) exec(ctx context.Context, statements string) error {
	_, err := db.ExecContext(ctx, statements)
	return err
}

// identify refuses any database but ours, in our format. A blank one has yet to be given its tables.
// The caller holds a transaction, so that another process's first open is seen whole or not at all.
func (db database) identify(ctx context.Context) (blank bool, err error) {
	var id, version, changes int64
	for _, header := range []struct {
		pragma string
		value  *int64
	}{{"application_id", &id}, {"user_version", &version}, {"schema_version", &changes}} {
		if err := db.QueryRowContext(ctx, "PRAGMA "+header.pragma).Scan(header.value); err != nil {
			return false, err
		}
	}
	switch {
	case id == 0 && version == 0 && changes == 0:
		return true, nil
	case id != applicationID || version < 1:
		return false, errors.New("it is another program's database; move it away")
	case version > Format:
		return false, unknownFormat(version)
	}
	return false, nil
}

func unknownFormat(version int64) error {
	return fmt.Errorf("it has format %d, and this version of auscult knows format %d; upgrade auscult", version, Format)
}

// resultCode is SQLite's extended result code, or zero if err did not come from SQLite.
func resultCode(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code()
	}
	return 0
}

func primaryCode(err error) int { return resultCode(err) & 0xff }

// explain gives an error its one piece of context and, for SQLite's terse ones, the way out.
func explain(path string, err error) error {
	hint := ""
	switch primaryCode(err) {
	case sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT:
		hint = "; move it away, with its -wal and -shm files, to start a new log"
	case sqlite3.SQLITE_CANTOPEN:
		hint = "; check that this user can open it, and its -wal and -shm files"
	case sqlite3.SQLITE_BUSY:
		hint = "; another process has held it for " + lockWait.String()
	}
	if err == nil {
		return nil
	}
	return fmt.Errorf("audit log %s: %w%s", path, err, hint)
}
