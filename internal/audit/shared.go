package audit

import (
	"context"
	"math"

	"github.com/auscult/auscult/internal/store"
)

// sharedTopic has the file's tables, in PostgreSQL. Since a table there does not shrink, head counts the bytes of the lines.
func sharedTopic(db *store.DB) *store.Topic {
	return db.Topic(store.Schema{Topic: "audit", Migrations: []string{`
		CREATE TABLE records (seq BIGINT PRIMARY KEY, line TEXT NOT NULL);
		CREATE TABLE head (seq BIGINT NOT NULL, hash TEXT NOT NULL, bytes BIGINT NOT NULL);
		CREATE TABLE marks (name TEXT PRIMARY KEY, value TEXT NOT NULL);
		CREATE FUNCTION append_only() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'the audit log is append-only'; END $$;
		CREATE TRIGGER no_update BEFORE UPDATE OR TRUNCATE ON records EXECUTE FUNCTION append_only();
		CREATE TRIGGER no_delete BEFORE DELETE ON records WHEN (current_setting('auscult.cutting', true) IS DISTINCT FROM 'on') EXECUTE FUNCTION append_only();
		INSERT INTO head VALUES (0, '` + genesis + `', 0)`,
	}})
}

// OpenIn opens the log that goes with a store: in PostgreSQL, one chain for all its servers; else the file in dir.
// A log in PostgreSQL has no spool, so while the database is away, Append fails.
func OpenIn(db *store.DB, dir string) *Log {
	if !db.Shared() {
		return Open(dir)
	}
	topic := sharedTopic(db)
	return newLog(db.Name(), func(ctx context.Context) (backend, error) {
		return &sharedBackend{topic, math.MaxInt64}, topic.Ready(ctx)
	})
}

// ReadIn opens for reading the log that OpenIn writes.
func ReadIn(ctx context.Context, db *store.DB, dir string) (*Reader, error) {
	if !db.Shared() {
		return Read(ctx, dir)
	}
	topic := sharedTopic(db)
	r := &Reader{path: db.Name(), q: topic}
	made, err := topic.Exists(ctx)
	switch {
	case made:
		err = r.readEnds(ctx)
	case err == nil:
		err = ErrNoLog
	}
	if err != nil {
		return nil, explain(r.path, err)
	}
	return r, nil
}

// sharedBackend is the log in PostgreSQL.
type sharedBackend struct {
	*store.Topic
	size int64 // after our last commit
}

// add is one round trip, since every server waits for it.
func (b *sharedBackend) add(ctx context.Context, tx store.Querier, lines []string, head Head) error {
	var bytes int
	for _, line := range lines {
		bytes += len(line)
	}
	return tx.Row(ctx, `WITH added AS (INSERT INTO records SELECT $1::bigint + n, line FROM unnest($2::text[]) WITH ORDINALITY AS given (line, n))
		UPDATE head SET seq = $3, hash = $4, bytes = bytes + $5 RETURNING bytes`,
		head.Seq-int64(len(lines)), lines, head.Seq, head.Hash, bytes).Scan(&b.size)
}

func (*sharedBackend) remove(ctx context.Context, tx store.Querier, through int64) error {
	if _, err := tx.Exec(ctx, "SET LOCAL auscult.cutting = 'on'"); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `WITH removed AS (DELETE FROM records WHERE seq <= $1 RETURNING octet_length(line) AS n)
		UPDATE head SET bytes = bytes - (SELECT sum(n) FROM removed)`, through)
	return err
}

func (b *sharedBackend) used(ctx context.Context) (int64, error) {
	err := b.Row(ctx, "SELECT bytes FROM head").Scan(&b.size)
	return b.size, err
}

func (b *sharedBackend) mayUse(bytes int64) bool { return b.size >= bytes }

// The store keeps the connections, and PostgreSQL its own files.

func (*sharedBackend) moved() bool                { return false }
func (*sharedBackend) warm(context.Context) error { return nil }
func (*sharedBackend) tidy(context.Context) error { return nil }
func (*sharedBackend) close() error               { return nil }
