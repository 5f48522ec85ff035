package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/auscult/auscult/internal/reserve"
)

const (
	diskFull     = "is full"
	diskReadOnly = "is read-only"
)

// ResultCode is SQLite's extended result code, or zero if err did not come from SQLite.
func ResultCode(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code()
	}
	return 0
}

// withRoom lets work draw on the reserve beside an SQLite database. On a full disk even opening one fails.
func (db *DB) withRoom(work func() error) error {
	if db.Shared() {
		return work()
	}
	dir := filepath.Dir(db.Name())
	return reserve.Try(dir, func(err error) bool { return Unwritable(dir, err) == diskFull }, work)
}

// Unwritable says how dir is at fault, if err came from its being full, read-only or impossible to
// create. For any other failure it is "".
func Unwritable(dir string, err error) string {
	switch code := ResultCode(err) & 0xff; {
	case code == sqlite3.SQLITE_FULL, ResultCode(err) == sqlite3.SQLITE_IOERR_SHMSIZE:
		return diskFull
	case code == sqlite3.SQLITE_READONLY:
		return diskReadOnly
	case code == sqlite3.SQLITE_CANTOPEN, code == sqlite3.SQLITE_IOERR:
		err = probe(dir) // SQLite drops the errno
	}
	switch {
	case reserve.NoSpace(err):
		return diskFull
	case errors.Is(err, syscall.EROFS):
		return diskReadOnly
	case errors.Is(err, fs.ErrPermission):
		return "is not writable by this user"
	case errors.Is(err, errNoDirectory):
		return "cannot be created"
	}
	return ""
}

// probe asks dir for what a commit may need: a new file, and some blocks.
func probe(dir string) error {
	f, err := os.CreateTemp(dir, ".probe")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(make([]byte, 64<<10))
	return errors.Join(err, f.Sync(), f.Close())
}
