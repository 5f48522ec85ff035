package audit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"modernc.org/sqlite"

	"github.com/auscult/auscult/internal/store"
)

// fileBackend is the log in SQLite.
type fileBackend struct {
	database
	path string
	file fs.FileInfo // as opened
	size int64       // of the file, when last used
}

func openFile(ctx context.Context, path string) (backend, error) {
	file, err := store.CreatePrivate(path)
	if err != nil {
		return nil, err
	}
	// As durable as fsync, without the journal commit for a timestamp. Where it is refused, fsync stays.
	_, _ = sqlite.Fdatasync(true)
	db, err := connect(ctx, path, "mode=rw")
	if err != nil {
		return nil, err
	}
	f := &fileBackend{database: db, path: path, file: file, size: file.Size()}
	if err := store.RetryBusy(func() error { return f.setUp(ctx) }); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return f, nil
}

func (f *fileBackend) setUp(ctx context.Context) error {
	var blank bool
	err := f.transact(ctx, "BEGIN", func(store.Querier) (err error) {
		blank, err = f.identify(ctx)
		return err
	})
	if err != nil {
		return err
	}
	// fullfsync is for macOS, whose plain fsync stops at the drive's cache.
	err = f.script(ctx, fmt.Sprintf(`PRAGMA synchronous=FULL; PRAGMA fullfsync=ON; PRAGMA cache_size=32; PRAGMA page_size=%d;
		PRAGMA journal_mode=WAL; PRAGMA wal_autocheckpoint=%d; PRAGMA journal_size_limit=%d`, pageSize, mostFrames, 2*walBytes))
	if err != nil || !blank {
		return err
	}
	return f.Write(ctx, func(store.Querier) error {
		if blank, err := f.identify(ctx); err != nil || !blank {
			return err
		}
		return f.script(ctx, fmt.Sprintf("PRAGMA application_id=%d; PRAGMA user_version=%d;%s", applicationID, Format, schema))
	})
}

func (f *fileBackend) moved() bool {
	now, err := os.Stat(f.path)
	if err != nil {
		return true
	}
	f.size = now.Size()
	return !os.SameFile(f.file, now)
}

func (f *fileBackend) Write(ctx context.Context, change func(store.Querier) error) error {
	return f.transact(ctx, "BEGIN IMMEDIATE", change)
}

func (f *fileBackend) transact(ctx context.Context, begin string, work func(store.Querier) error) error {
	if _, err := f.Exec(ctx, begin); err != nil {
		return err
	}
	err := work(f)
	if err == nil {
		_, err = f.Exec(ctx, "COMMIT")
	}
	if err != nil {
		_, _ = f.Exec(ctx, "ROLLBACK") // fails if SQLite has rolled back already
	}
	return err
}

func (*fileBackend) add(ctx context.Context, tx store.Querier, lines []string, head Head) error {
	for i, line := range lines {
		if _, err := tx.Exec(ctx, "INSERT INTO records VALUES (?, ?)", head.Seq-int64(len(lines)-1-i), line); err != nil {
			return err
		}
	}
	_, err := tx.Exec(ctx, "UPDATE head SET seq = ?, hash = ?", head.Seq, head.Hash)
	return err
}

// remove lets nobody see the table without its trigger. secure_delete overwrites what would linger in free pages.
func (f *fileBackend) remove(ctx context.Context, _ store.Querier, through int64) error {
	return f.script(ctx, fmt.Sprintf(`PRAGMA secure_delete=ON; DROP TRIGGER IF EXISTS no_delete;
		DELETE FROM records WHERE seq <= %d; %s PRAGMA secure_delete=OFF;`, through, noDelete))
}

func (f *fileBackend) mayUse(bytes int64) bool { return f.size+walBytes >= bytes }

// used leaves out the pages that cuts have freed, which later records fill.
func (f *fileBackend) used(ctx context.Context) (int64, error) {
	var pages, free int64
	err := f.QueryRowContext(ctx, "PRAGMA page_count").Scan(&pages)
	if err == nil {
		err = f.QueryRowContext(ctx, "PRAGMA freelist_count").Scan(&free)
	}
	return (pages - free) * pageSize, err
}
