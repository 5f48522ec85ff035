package audit

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	sqlite3 "modernc.org/sqlite/lib"

	"github.com/auscult/auscult/internal/store"
)

const (
	diskFull     = "is full"
	diskReadOnly = "is read-only"
)

// unwritable says how dir is at fault, if err came from its being full, read-only or impossible to
// create. For any other failure it is "", and the spool must not hide that failure.
func unwritable(dir string, err error) string {
	switch code := primaryCode(err); {
	case code == sqlite3.SQLITE_FULL, resultCode(err) == sqlite3.SQLITE_IOERR_SHMSIZE:
		return diskFull
	case code == sqlite3.SQLITE_READONLY:
		return diskReadOnly
	case code == sqlite3.SQLITE_CANTOPEN, code == sqlite3.SQLITE_IOERR:
		err = probe(dir) // SQLite drops the errno
	}
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return diskFull
	case errors.Is(err, syscall.EROFS):
		return diskReadOnly
	case errors.Is(err, fs.ErrPermission):
		return "is not writable by this user"
	case errors.Is(err, store.ErrNoDirectory):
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
	_, err = f.Write(make([]byte, 16*pageSize))
	return errors.Join(err, f.Sync(), f.Close())
}
