package local

import (
	"context"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/logs"
)

// Open pins the file with O_PATH, which cannot wake a device or block on a FIFO, and opens it for
// reading only once the descriptor is known to be the file that policy judged.
func (s *system) Open(_ context.Context, file host.Resolved) (logs.Raw, error) {
	pinned, info, err := openChecked(file.Path, unix.O_PATH)
	if err != nil {
		return nil, err
	}
	defer closeFD(pinned)
	switch {
	case !info.Mode.IsRegular():
		return nil, pathError("open", file.Path, host.ErrNotRegular)
	case info.Dev != file.Dev || info.Inode != file.Inode:
		return nil, pathError("open", file.Path, host.ErrReplaced)
	}
	fd, err := unix.Open(descriptorPath(pinned), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, pathError("open", file.Path, err)
	}
	return raw{os.NewFile(uintptr(fd), file.Path)}, nil
}

// openChecked opens a resolved path, and fails if a link has been swapped into it since.
func openChecked(path string, flags int) (int, host.Info, error) {
	fd, err := unix.Open(path, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, host.Info{}, pathError("open", path, err)
	}
	info, err := stat(fd, "", path, host.NoFollow)
	if actual, _ := os.Readlink(descriptorPath(fd)); err == nil && actual != path {
		err = pathError("open", path, host.ErrReplaced)
	}
	if err != nil {
		closeFD(fd)
	}
	return fd, info, err
}

func descriptorPath(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

type raw struct{ file *os.File }

func (r raw) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	return r.file.ReadAt(p, off)
}

func (r raw) Close() error { return r.file.Close() }
