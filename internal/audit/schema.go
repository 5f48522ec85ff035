package audit

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	sqlite3 "modernc.org/sqlite/lib"

	"github.com/auscult/auscult/internal/store"
)

const (
	fileName      = "audit.db"
	applicationID = 0x41555343 // "AUSC"
	// lockWait is how long another process may hold the database, or the spool, before we give up.
	lockWait = store.Patience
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

// database is one connection to SQLite, for one goroutine at a time. It is a store.Querier.
type database struct {
	*sql.Conn
	pool     *sql.DB
	prepared map[string]*sql.Stmt
}

// connect never creates the file. options are URI parameters.
func connect(ctx context.Context, path, options string) (database, error) {
	pool, err := store.OpenFile(path, options)
	if err != nil {
		return database{}, err
	}
	conn, err := pool.Conn(ctx)
	if err != nil {
		return database{}, errors.Join(err, pool.Close())
	}
	return database{conn, pool, map[string]*sql.Stmt{}}, nil
}

func (db database) Close() error { return errors.Join(db.Conn.Close(), db.pool.Close()) }

// script runs statements that are too rare to keep compiled.
func (db database) script(ctx context.Context, statements string) error {
	_, err := db.ExecContext(ctx, statements)
	return err
}

// statement compiles each query once, and only if this process needs it.
func (db database) statement(ctx context.Context, query string) (*sql.Stmt, error) {
	if stmt, ok := db.prepared[query]; ok {
		return stmt, nil
	}
	stmt, err := db.PrepareContext(ctx, query)
	if err == nil {
		db.prepared[query] = stmt
	}
	return stmt, err
}

func (db database) Exec(ctx context.Context, query string, args ...any) (int64, error) {
	stmt, err := db.statement(ctx, query)
	if err != nil {
		return 0, err
	}
	result, err := stmt.ExecContext(ctx, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (db database) Row(ctx context.Context, query string, args ...any) store.Row {
	return store.FirstRow(ctx, db, query, args...)
}

func (db database) Each(ctx context.Context, visit func(store.Row) error, query string, args ...any) error {
	stmt, err := db.statement(ctx, query)
	if err != nil {
		return err
	}
	rows, err := stmt.QueryContext(ctx, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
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

func primaryCode(err error) int { return store.ResultCode(err) & 0xff }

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
	if e, ok := errors.AsType[*store.Error](err); ok {
		err = e.Err // it would name the database again
	}
	return fmt.Errorf("audit log %s: %w%s", path, err, hint)
}
