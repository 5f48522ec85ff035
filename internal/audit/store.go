package audit

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// store is the writing side of the database, for one goroutine at a time.
type store struct {
	db       database
	path     string
	file     fs.FileInfo // as opened
	prepared map[string]*sql.Stmt
	commits  int       // since the last tidy
	size     int64     // of the file, when last used
	oldest   time.Time // no later than the first record's, or zero
	// chained, if set, hears of the lines of each commit. They wait in linked until then.
	chained func(lines [][]byte)
	linked  [][]byte
}

func openStore(ctx context.Context, path string) (*store, error) {
	file, err := createPrivate(path)
	if err != nil {
		return nil, err
	}
	// As durable as fsync, without the journal commit for a timestamp. Where it is refused, fsync stays.
	_, _ = sqlite.Fdatasync(true)
	db, err := connect(ctx, path, "mode=rw")
	if err != nil {
		return nil, err
	}
	s := &store{db: db, path: path, file: file, size: file.Size(), prepared: map[string]*sql.Stmt{}}
	// SQLite answers "busy" at once, without waiting, to one of two processes that turn WAL on together.
	for deadline := time.Now().Add(lockWait); ; time.Sleep(2 * time.Millisecond) {
		if err = s.setUp(ctx); primaryCode(err) != sqlite3.SQLITE_BUSY || time.Now().After(deadline) {
			break
		}
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return s, nil
}

// createPrivate makes the directory and the file, for their owner alone. SQLite gives the file's mode
// to the WAL and its index.
func createPrivate(path string) (fs.FileInfo, error) {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("%w: %w", errNoDirectory, err)
	}
	// Exclusive, because closing an existing database would drop this process's locks on it.
	if f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		if err := f.Close(); err != nil {
			return nil, err
		}
	} else if !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	file, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !file.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file; move it away")
	}
	for name, mode := range map[string]fs.FileMode{dir: 0o700, path: 0o600, path + "-wal": 0o600, path + "-shm": 0o600} {
		if info, err := os.Stat(name); err == nil && info.Mode()&0o077 != 0 && runtime.GOOS != "windows" {
			if err := os.Chmod(name, info.Mode()&mode); err != nil {
				return nil, err
			}
		}
	}
	return file, nil
}

func (s *store) setUp(ctx context.Context) error {
	var blank bool
	err := s.transact(ctx, "BEGIN", func() (err error) {
		blank, err = s.db.identify(ctx)
		return err
	})
	if err != nil {
		return err
	}
	// fullfsync is for macOS, whose plain fsync stops at the drive's cache.
	err = s.db.exec(ctx, fmt.Sprintf(`PRAGMA synchronous=FULL; PRAGMA fullfsync=ON; PRAGMA cache_size=32; PRAGMA page_size=%d;
		PRAGMA journal_mode=WAL; PRAGMA wal_autocheckpoint=%d; PRAGMA journal_size_limit=%d`, pageSize, mostFrames, 2*walBytes))
	if err != nil || !blank {
		return err
	}
	return s.write(ctx, func() error {
		if blank, err := s.db.identify(ctx); err != nil || !blank {
			return err
		}
		return s.db.exec(ctx, fmt.Sprintf("PRAGMA application_id=%d; PRAGMA user_version=%d;%s", applicationID, Format, schema))
	})
}

// moved reports whether the file was removed or replaced, so that records written to it would be lost.
func (s *store) moved() bool {
	now, err := os.Stat(s.path)
	if err != nil {
		return true
	}
	s.size = now.Size()
	return !os.SameFile(s.file, now)
}

// statement compiles each query once, and only if this process needs it.
func (s *store) statement(ctx context.Context, query string) (*sql.Stmt, error) {
	if stmt, ok := s.prepared[query]; ok {
		return stmt, nil
	}
	stmt, err := s.db.PrepareContext(ctx, query)
	if err == nil {
		s.prepared[query] = stmt
	}
	return stmt, err
}

func (s *store) exec(ctx context.Context, query string, args ...any) error {
	stmt, err := s.statement(ctx, query)
	if err == nil {
		_, err = stmt.ExecContext(ctx, args...)
	}
	return err
}

// write runs change under the write lock, and returns once it is on stable storage.
func (s *store) write(ctx context.Context, change func() error) error {
	s.commits++
	err := s.transact(ctx, "BEGIN IMMEDIATE", change)
	if err == nil && len(s.linked) > 0 {
		s.chained(s.linked)
	}
	s.linked = nil
	return err
}

func (s *store) transact(ctx context.Context, begin string, work func() error) error {
	if err := s.exec(ctx, begin); err != nil {
		return err
	}
	err := work()
	if err == nil {
		err = s.exec(ctx, "COMMIT")
	}
	if err != nil {
		_ = s.exec(ctx, "ROLLBACK") // fails if SQLite has rolled back already
	}
	return err
}

// extend links entries to the chain, leaving out configurations that have not changed. It runs inside write.
func (s *store) extend(ctx context.Context, entries []entry) error {
	stmt, err := s.statement(ctx, "SELECT seq, hash FROM head")
	if err != nil {
		return err
	}
	var head Head
	if err := stmt.QueryRowContext(ctx).Scan(&head.Seq, &head.Hash); err != nil {
		return fmt.Errorf("read the head of the chain: %w", err)
	}
	for _, e := range entries {
		if e.source != "" {
			if known, err := s.knows(ctx, e); err != nil {
				return err
			} else if known {
				continue
			}
			if err := s.setMark(ctx, configMark+e.source, e.digest); err != nil {
				return err
			}
		}
		line := head.link(e.body)
		if s.chained != nil {
			s.linked = append(s.linked, line)
		}
		if err := s.exec(ctx, "INSERT INTO records VALUES (?, ?)", head.Seq, string(line)); err != nil {
			return err
		}
	}
	return s.exec(ctx, "UPDATE head SET seq = ?, hash = ?", head.Seq, head.Hash)
}

const configMark = "config "

// knows reports whether e is the configuration last recorded for its source.
func (s *store) knows(ctx context.Context, e entry) (bool, error) {
	digest, found, err := s.mark(ctx, configMark+e.source)
	return found && digest == e.digest, err
}

func (s *store) mark(ctx context.Context, name string) (value string, found bool, err error) {
	stmt, err := s.statement(ctx, "SELECT value FROM marks WHERE name = ?")
	if err == nil {
		err = stmt.QueryRowContext(ctx, name).Scan(&value)
	}
	if errors.Is(err, sql.ErrNoRows) {
		return "", false, nil
	}
	return value, err == nil, err
}

func (s *store) setMark(ctx context.Context, name, value string) error {
	return s.exec(ctx, "INSERT OR REPLACE INTO marks VALUES (?, ?)", name, value)
}
