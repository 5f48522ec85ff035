// Package store keeps state in SQLite or PostgreSQL, behind one interface that behaves alike on both.
// Nothing is opened before first use, and a database that went away is tried again by each later use.
//
// A query is written once, with $1, $2 for its arguments. Both databases know BIGINT, TEXT, BOOLEAN and
// BYTEA columns, RETURNING and ON CONFLICT. Keep times as BIGINT, make keys yourself, and sort text in Go.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"
)

// Patience is how long one query, or one transaction, may take. It includes the wait for other writers.
const Patience = 10 * time.Second

// ErrNoRows is what Row.Scan returns when nothing matched.
var ErrNoRows = sql.ErrNoRows

// Driver is what differs between databases.
type Driver struct {
	// Name says which database this is, in errors. It holds no password.
	Name string
	// Shared says that it is PostgreSQL, which other machines may use too.
	Shared bool
	// Open is called until it has succeeded once.
	Open func(context.Context) (*sql.DB, error)
}

// DB is one database. Any number of goroutines and processes may use it.
type DB struct {
	driver Driver

	mu       sync.Mutex
	pool     *sql.DB
	closed   bool
	prepared map[string]*sql.Stmt
}

// New does no I/O. SQLite and postgres.Open call it.
func New(d Driver) *DB { return &DB{driver: d, prepared: map[string]*sql.Stmt{}} }

// Name says which database this is. It holds no password.
func (db *DB) Name() string { return db.driver.Name }

// Shared reports whether it is PostgreSQL.
func (db *DB) Shared() bool { return db.driver.Shared }

// Pool is for a topic that needs a connection of its own. It should call Topic.Ready first.
func (db *DB) Pool(ctx context.Context) (_ *sql.DB, err error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.closed {
		return nil, errors.New("it is closed")
	}
	if db.pool == nil {
		db.pool, err = db.driver.Open(ctx)
	}
	return db.pool, err
}

// query compiles each of the first queries only once, as PostgreSQL's driver does by itself.
func (db *DB) query(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	const mostPrepared = 128
	pool, err := db.Pool(ctx)
	if err != nil {
		return nil, err
	}
	db.mu.Lock()
	stmt, room := db.prepared[query], len(db.prepared) < mostPrepared
	db.mu.Unlock()
	if stmt == nil {
		if db.Shared() || !room {
			return pool.QueryContext(ctx, query, args...)
		}
		if stmt, err = pool.PrepareContext(ctx, query); err != nil {
			return nil, err
		}
		db.mu.Lock()
		db.prepared[query] = stmt // one that this replaces lasts as long as the pool
		db.mu.Unlock()
	}
	return stmt.QueryContext(ctx, args...)
}

// Ping reports whether the database answers now.
func (db *DB) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	pool, err := db.Pool(ctx)
	if err == nil {
		_, err = pool.ExecContext(ctx, "SELECT 1")
	}
	return db.explain(err)
}

// Close waits for queries under way. Later ones fail.
func (db *DB) Close() error {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.closed = true; db.pool == nil {
		return nil
	}
	return db.explain(db.pool.Close())
}

// Error is a failure of the database, as opposed to an answer from it. Its text is for the operator.
type Error struct {
	Database string
	Err      error
}

func (e *Error) Error() string { return fmt.Sprintf("database %s: %v", e.Database, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

func (db *DB) explain(err error) error {
	if err == nil || errors.Is(err, ErrNoRows) || errors.Is(err, ErrNotText) {
		return err
	}
	return &Error{db.driver.Name, err}
}
