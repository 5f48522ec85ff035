package local

import (
	"context"
	"errors"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/auscult/auscult/internal/host"
)

func (s *system) Walk(ctx context.Context, dir string, depth int, visit func(host.Info) error) error {
	fd, top, err := openChecked(dir, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	w := walker{dev: top.Dev, depth: depth, visit: visit, stop: stop, spare: make(chan struct{}, 3)}
	w.walk(ctx, fd, strings.TrimSuffix(dir, "/"), 1)
	w.running.Wait()
	return context.Cause(ctx)
}

// walker descends by descriptor, so a directory swapped for a link leads nowhere.
type walker struct {
	dev     uint64
	depth   int
	visit   func(host.Info) error
	stop    context.CancelCauseFunc
	spare   chan struct{}
	running sync.WaitGroup
	mu      sync.Mutex
}

// walk lists one directory and closes its descriptor.
func (w *walker) walk(ctx context.Context, fd int, dir string, level int) {
	defer closeFD(fd)
	var mine sync.WaitGroup
	defer mine.Wait()
	buf := make([]byte, 16<<10)
	for ctx.Err() == nil {
		n, err := unix.Getdents(fd, buf)
		if err != nil {
			w.report(ctx, host.Info{Path: dir, Err: pathError("list", dir, err)})
		}
		if n <= 0 {
			return
		}
		_, _, names := unix.ParseDirent(buf[:n], -1, nil)
		if n > len(buf)/2 {
			w.share(&mine, func() { w.entries(ctx, fd, dir, names, level) })
		} else {
			w.entries(ctx, fd, dir, names, level)
		}
	}
}

func (w *walker) entries(ctx context.Context, fd int, dir string, names []string, level int) {
	infos := make([]host.Info, 0, len(names))
	for _, name := range names {
		path := dir + "/" + name
		if info, err := stat(fd, name, path, host.NoFollow); err == nil {
			infos = append(infos, info)
		} else if !errors.Is(err, unix.ENOENT) {
			infos = append(infos, host.Info{Path: path, Err: err})
		}
	}
	w.report(ctx, infos...)
	for _, info := range infos {
		if !info.Mode.IsDir() || info.Dev != w.dev || level == w.depth || ctx.Err() != nil {
			continue
		}
		sub, err := unix.Openat(fd, info.Path[len(dir)+1:], unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if err == nil {
			w.share(&w.running, func() { w.walk(ctx, sub, info.Path, level+1) })
		} else if !errors.Is(err, unix.ENOENT) {
			w.report(ctx, host.Info{Path: info.Path, Err: pathError("open", info.Path, err)})
		}
	}
}

// share hands work to a spare goroutine if there is one, and otherwise does it now.
func (w *walker) share(wg *sync.WaitGroup, work func()) {
	select {
	case w.spare <- struct{}{}:
		wg.Go(func() {
			work()
			<-w.spare
		})
	default:
		work()
	}
}

func (w *walker) report(ctx context.Context, infos ...host.Info) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if ctx.Err() != nil {
		return
	}
	for _, info := range infos {
		if err := w.visit(info); err != nil {
			w.stop(err)
			return
		}
	}
}
