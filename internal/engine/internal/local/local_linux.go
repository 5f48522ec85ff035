package local

import (
	"context"
	"io/fs"
	"os"
	"os/user"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
)

type system struct {
	user, container func() string
	groups          groups
	scripts         chan struct{}
}

// New returns this machine.
func New() (host.System, error) {
	return &system{scripts: make(chan struct{}, scriptsAtOnce), container: sync.OnceValue(container), user: sync.OnceValue(func() string {
		if u, err := user.Current(); err == nil {
			return u.Username
		}
		return strconv.Itoa(os.Geteuid())
	})}, nil
}

func (s *system) Self(context.Context) (host.Self, error) {
	return host.Self{
		UID: os.Geteuid(), User: s.user(), PageSize: os.Getpagesize(), Order: linux.NativeOrder(), Zone: time.Local,
		PID: os.Getpid(), Sessions: s.groups.list(), Container: s.container(),
	}, nil
}

func (s *system) StatFS(_ context.Context, mounts ...string) ([]host.Space, error) {
	spaces := make([]host.Space, len(mounts))
	for i, mount := range mounts {
		var st unix.Statfs_t
		if err := unix.Statfs(mount, &st); err != nil {
			spaces[i] = host.Space{Path: mount, Err: pathError("statfs", mount, err)}
			continue
		}
		bytes := func(blocks uint64) int64 { return int64(blocks) * int64(st.Frsize) } //nolint:unconvert // 32 bits on some processors
		spaces[i] = host.Space{
			Path: mount, Size: bytes(st.Blocks), Free: bytes(st.Bfree), Available: bytes(st.Bavail),
			Inodes: st.Files, FreeInodes: st.Ffree,
		}
	}
	return spaces, nil
}

func (s *system) Close() error { return s.groups.close() }

func pathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}
