package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	sqlite3 "modernc.org/sqlite/lib"
)

// errNoDirectory says that a database's directory is missing for good.
var errNoDirectory = errors.New("its directory cannot be created")

// SQLite returns the database in a state directory. Its first use creates both, for their owner alone.
func SQLite(dir string) *DB {
	path := filepath.Join(dir, "state.db")
	return New(Driver{Name: path, Open: func(ctx context.Context) (*sql.DB, error) {
		if _, err := CreatePrivate(path); err != nil {
			return nil, err
		}
		// A transaction that began as a reader could not wait for the write lock. secure_delete overwrites what is deleted.
		pool, err := OpenFile(path, "mode=rw&_txlock=immediate&_pragma=synchronous(FULL)&_pragma=fullfsync(ON)&_pragma=foreign_keys(ON)&_pragma=secure_delete(ON)")
		if err != nil {
			return nil, err
		}
		err = RetryBusy(func() error {
			_, err := pool.ExecContext(ctx, "PRAGMA journal_mode=WAL")
			return err
		})
		if err != nil {
			return nil, errors.Join(err, pool.Close())
		}
		pool.SetMaxOpenConns(8)
		pool.SetMaxIdleConns(8)
		return pool, nil
	}})
}

// OpenFile opens an SQLite file that exists. options are URI parameters.
func OpenFile(path, options string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	uri := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: fmt.Sprintf("%s&_error_rc=1&_busy_timeout=%d", options, Patience.Milliseconds()),
	}
	return sql.Open("sqlite", uri.String())
}

// RetryBusy repeats the setting up of a file. SQLite answers "busy" at once, without waiting, to one of
// two processes that turn WAL on together.
func RetryBusy(setUp func() error) error {
	for deadline := time.Now().Add(Patience); ; time.Sleep(2 * time.Millisecond) {
		err := setUp()
		if ResultCode(err)&0xff != sqlite3.SQLITE_BUSY || time.Now().After(deadline) {
			return err
		}
	}
}

// CreatePrivate makes the directory and the file, for their owner alone. SQLite gives the file's mode
// to the WAL and its index.
func CreatePrivate(path string) (fs.FileInfo, error) {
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
