package store

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
)

// Schema is the tables of one topic, which its own package declares.
type Schema struct {
	Topic string
	// Migrations[n] is the statements that lead from version n to n+1. A released one is never changed.
	Migrations []string
}

// Topic is the tables of one Schema, brought up to date on first use. Its writers take turns, across all
// processes, so what a transaction has read stays true until it commits. Row and Each are only for reading.
type Topic struct {
	db     *DB
	schema Schema
	ready  atomic.Bool
}

// Topic does no I/O.
func (db *DB) Topic(s Schema) *Topic { return &Topic{db: db, schema: s} }

// Exec runs one statement as a transaction, and returns how many rows it changed.
func (t *Topic) Exec(ctx context.Context, query string, args ...any) (changed int64, err error) {
	err = t.Write(ctx, func(tx Querier) error {
		changed, err = tx.Exec(ctx, query, args...)
		return err
	})
	return changed, err
}

// Row reads one row.
func (t *Topic) Row(ctx context.Context, query string, args ...any) Row {
	return FirstRow(ctx, t, query, args...)
}

// Each reads rows, and waits for no writer.
func (t *Topic) Each(ctx context.Context, visit func(Row) error, query string, args ...any) error {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	if err := t.Ready(ctx); err != nil {
		return err
	}
	return t.db.each(ctx, t.db.query, visit, query, args)
}

// Write runs change as one transaction, which is on stable storage when Write returns nil. An error from
// change undoes it, and is returned as it is. change must use only tx, and give up once a statement has
// failed: to learn that a key is taken, use ON CONFLICT DO NOTHING and count the rows. On a full disk it is run again.
func (t *Topic) Write(ctx context.Context, change func(tx Querier) error) error {
	if err := t.Ready(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	return t.transact(ctx, func(tx transaction) error {
		if _, err := t.lock(ctx, tx); err != nil {
			return err
		}
		return change(tx)
	})
}

// Ready brings the tables up to date. Every other method calls it; a server does so to fail at its start.
func (t *Topic) Ready(ctx context.Context) error {
	if t.ready.Load() {
		return nil
	}
	// An account that may only read can use tables that are up to date.
	version, err := t.version(ctx)
	if err == nil && version != len(t.schema.Migrations) {
		err = t.transact(ctx, func(tx transaction) error { return t.migrate(ctx, tx) })
	}
	if err == nil {
		t.ready.Store(true)
	}
	return err
}

// Exists reports whether the tables have been made, and makes none.
func (t *Topic) Exists(ctx context.Context) (bool, error) {
	if t.ready.Load() {
		return true, nil
	}
	version, err := t.version(ctx)
	t.ready.CompareAndSwap(false, err == nil && version == len(t.schema.Migrations))
	return version > 0, err
}

const versionQuery = "SELECT version FROM topics WHERE name = $1"

// version is zero before the first migration.
func (t *Topic) version(ctx context.Context) (version int, err error) {
	err = t.db.withRoom(func() error {
		version, err = t.readVersion(ctx)
		return err
	})
	return version, err
}

func (t *Topic) readVersion(ctx context.Context) (version int, err error) {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	pool, err := t.db.Pool(ctx)
	if err != nil {
		return 0, t.db.explain(err)
	}
	query, made := "SELECT count(*) > 0 FROM sqlite_schema WHERE name = 'topics'", false
	if t.db.Shared() {
		query = "SELECT to_regclass('topics') IS NOT NULL"
	}
	if err = pool.QueryRowContext(ctx, query).Scan(&made); made {
		err = pool.QueryRowContext(ctx, versionQuery, t.schema.Topic).Scan(&version)
	}
	if errors.Is(err, ErrNoRows) {
		return 0, nil
	}
	return version, t.db.explain(err)
}

func (t *Topic) migrate(ctx context.Context, tx transaction) error {
	setUp := "CREATE TABLE IF NOT EXISTS topics (name TEXT PRIMARY KEY, version BIGINT NOT NULL)"
	if t.db.Shared() { // there, two transactions that create one table collide
		setUp = "SELECT pg_advisory_xact_lock(1096110915);" + setUp
	}
	if _, err := tx.Exec(ctx, setUp); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, "INSERT INTO topics VALUES ($1, 0) ON CONFLICT DO NOTHING", t.schema.Topic); err != nil {
		return err
	}
	version, err := t.lock(ctx, tx)
	if err != nil {
		return err
	}
	for ; version < len(t.schema.Migrations); version++ {
		if _, err := tx.tx.ExecContext(ctx, t.schema.Migrations[version]); err != nil {
			return t.db.explain(fmt.Errorf("bring its %s tables to version %d: %w", t.schema.Topic, version+1, err))
		}
	}
	_, err = tx.Exec(ctx, "UPDATE topics SET version = $1 WHERE name = $2", version, t.schema.Topic)
	return err
}

// lock waits for the topic's turn to write, which SQLite's transactions have from their start. It checks
// the version each time, so that an old server stops writing once a new one has migrated.
func (t *Topic) lock(ctx context.Context, tx transaction) (version int, err error) {
	query := versionQuery
	if t.db.Shared() {
		query += " FOR UPDATE"
	}
	switch err := tx.Row(ctx, query, t.schema.Topic).Scan(&version); {
	case errors.Is(err, ErrNoRows):
		t.ready.Store(false)
		return 0, t.db.explain(fmt.Errorf("its %s tables are gone; try again to make new ones", t.schema.Topic))
	case err != nil:
		return 0, err
	case version > len(t.schema.Migrations):
		return 0, t.db.explain(fmt.Errorf("its %s tables have version %d, and this version of auscult knows version %d; upgrade auscult", t.schema.Topic, version, len(t.schema.Migrations)))
	}
	return version, nil
}

func (t *Topic) transact(ctx context.Context, work func(transaction) error) error {
	return t.db.withRoom(func() error { return t.transactOnce(ctx, work) })
}

func (t *Topic) transactOnce(ctx context.Context, work func(transaction) error) error {
	pool, err := t.db.Pool(ctx)
	if err != nil {
		return t.db.explain(err)
	}
	tx, err := pool.BeginTx(ctx, nil)
	if err != nil {
		return t.db.explain(err)
	}
	defer tx.Rollback() //nolint:errcheck // fails once committed
	if err := work(transaction{t.db, tx, ctx}); err != nil {
		return err
	}
	return t.db.explain(tx.Commit())
}
