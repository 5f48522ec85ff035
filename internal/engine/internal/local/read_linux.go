package local

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/auscult/auscult/internal/host"
)

func (s *system) Read(ctx context.Context, paths ...string) ([]host.File, error) {
	return each(ctx, paths, read, failedFile)
}

func (s *system) ReadStart(ctx context.Context, paths ...string) ([]host.File, error) {
	return each(ctx, paths, func(path string) (host.File, error) { return readUpTo(path, host.StartBytes) }, failedFile)
}

func failedFile(path string, err error) host.File { return host.File{Path: path, Err: err} }

func read(path string) (host.File, error) {
	f, err := readUpTo(path, host.MaxRead+1)
	if len(f.Data) > host.MaxRead {
		return host.File{}, pathError("read", path, host.ErrTooLarge)
	}
	return f, err
}

// readUpTo uses bare descriptors: os.File's set-up costs more than reading a small file in /proc.
func readUpTo(path string, most int) (host.File, error) {
	var size int64
	if !strings.HasPrefix(path, "/proc/") && !strings.HasPrefix(path, "/sys/") {
		info, err := stat(unix.AT_FDCWD, path, path, host.Follow)
		if err != nil {
			return host.File{}, err
		} else if !info.Mode.IsRegular() {
			return host.File{}, pathError("read", path, host.ErrNotRegular)
		}
		size = info.Size
	}
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK|unix.O_NOCTTY, 0)
	if err != nil {
		return host.File{}, pathError("open", path, err)
	}
	defer closeFD(fd)
	// A file of unknown size passes through the stack, so that a small one takes no more memory than it needs.
	var part [4 << 10]byte
	data := make([]byte, 0, min(size, int64(most)))
	for len(data) < most {
		into, direct := part[:min(len(part), most-len(data))], cap(data)-len(data) >= len(part)
		if direct {
			into = data[len(data):min(cap(data), most)]
		}
		n, err := unix.Read(fd, into)
		switch {
		case errors.Is(err, unix.EINTR):
		case errors.Is(err, unix.EISDIR):
			return host.File{}, pathError("read", path, host.ErrNotRegular)
		case err != nil:
			return host.File{}, pathError("read", path, err)
		case n == 0:
			return host.File{Path: path, Data: data}, nil
		case direct:
			data = data[:len(data)+n]
		case n > cap(data)-len(data):
			data = append(slices.Grow(data, max(n, len(data))), part[:n]...)
		default:
			data = append(data, part[:n]...)
		}
	}
	return host.File{Path: path, Data: data}, nil
}

func (s *system) Glob(ctx context.Context, paths ...string) ([]host.Match, error) {
	// A name that a listing has just given needs no second look.
	listed := !slices.ContainsFunc(paths, func(p string) bool { return !host.IsGlob(filepath.Base(p)) })
	return each(ctx, paths, func(path string) (host.Match, error) {
		var err error
		if !listed {
			_, err = stat(unix.AT_FDCWD, path, path, host.NoFollow)
		}
		return host.Match{Path: path}, err
	}, failedMatch)
}

func (s *system) Readable(ctx context.Context, paths ...string) ([]host.Match, error) {
	return each(ctx, paths, func(path string) (host.Match, error) {
		return host.Match{Path: path}, pathError("open", path, unix.Faccessat(unix.AT_FDCWD, path, unix.R_OK, unix.AT_EACCESS))
	}, failedMatch)
}

func failedMatch(path string, err error) host.Match { return host.Match{Path: path, Err: err} }

func (s *system) Links(ctx context.Context, paths ...string) ([]host.Link, error) {
	return each(ctx, paths, func(path string) (host.Link, error) {
		target, err := os.Readlink(path)
		return host.Link{Path: path, Target: target}, err
	}, func(path string, err error) host.Link { return host.Link{Path: path, Err: err} })
}

func (s *system) Stat(ctx context.Context, links host.LinkMode, paths ...string) ([]host.Info, error) {
	return each(ctx, paths,
		func(path string) (host.Info, error) { return stat(unix.AT_FDCWD, path, path, links) },
		func(path string, err error) host.Info { return host.Info{Path: path, Err: err} })
}

// stat describes name, relative to the directory dirFD, under its full path.
func stat(dirFD int, name, path string, links host.LinkMode) (host.Info, error) {
	flags := unix.AT_NO_AUTOMOUNT | unix.AT_EMPTY_PATH
	if links == host.NoFollow {
		flags |= unix.AT_SYMLINK_NOFOLLOW
	}
	var st unix.Stat_t
	if err := unix.Fstatat(dirFD, name, &st, flags); err != nil {
		return host.Info{}, pathError("stat", path, err)
	}
	//nolint:unconvert // the widths differ between processors
	info := host.Info{
		Path: path, Mode: host.FileMode(st.Mode), UID: int(st.Uid), GID: int(st.Gid), Size: st.Size, Used: st.Blocks * 512,
		Links: uint64(st.Nlink), Dev: uint64(st.Dev), Inode: st.Ino, Modified: time.Unix(int64(st.Mtim.Sec), 0),
	}
	if info.Mode&fs.ModeSymlink != 0 {
		info.Target, _ = os.Readlink(path) // another user's link in /proc can be described but not read
	}
	return info, nil
}

// Resolve follows links by their text, so that /proc/PID/root leads nowhere that its name does not say.
func (s *system) Resolve(_ context.Context, path string) (host.Resolved, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		if cause := errors.Unwrap(err); cause != nil {
			err = cause
		}
		return host.Resolved{}, pathError("stat", path, err)
	}
	var r host.Resolved
	for _, dir := range host.Ancestors(resolved) {
		info, err := stat(unix.AT_FDCWD, dir, dir, host.NoFollow)
		if err != nil {
			return r, err
		}
		r.Parents = append(r.Parents, info)
	}
	r.Info, err = stat(unix.AT_FDCWD, resolved, resolved, host.NoFollow)
	return r, err
}
