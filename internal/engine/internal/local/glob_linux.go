package local

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/status"
)

// each expands the paths and looks at every match. A match that has vanished since is left out.
func each[T any](ctx context.Context, paths []string, look func(path string) (T, error), failed func(path string, err error) T) ([]T, error) {
	type job struct {
		host.Match
		optional, gone bool
	}
	jobs := make([]job, 0, len(paths))
	for _, path := range paths {
		if !host.IsGlob(path) {
			jobs = append(jobs, job{Match: host.Match{Path: path}})
			continue
		}
		for _, m := range expand(ctx, path) {
			jobs = append(jobs, job{Match: m, optional: true})
		}
	}
	results := make([]T, len(jobs))
	batch := usualBatch
	// Each of these walks the kernel's whole table of connections, for milliseconds.
	if len(paths) > 0 && strings.HasSuffix(paths[0], "/net/tcp") {
		batch = 1
	}
	inBatches(ctx, len(jobs), batch, func(i int) {
		j := &jobs[i]
		if j.Err == nil {
			results[i], j.Err = look(j.Path)
		}
		if j.Err != nil {
			results[i], j.gone = failed(j.Path, j.Err), j.optional && status.Of(j.Err) == status.NotFound
		}
	})
	kept := results[:0]
	for i, j := range jobs {
		if !j.gone {
			kept = append(kept, results[i])
		}
	}
	return kept, ctx.Err()
}

// usualBatch is as many small files as are worth handing to another core.
const usualBatch = 64

// inBatches spreads a large job over a few cores, leaving the rest to the host's own work.
func inBatches(ctx context.Context, n, batch int, do func(i int)) {
	const mostWorkers = 4
	var next atomic.Int64
	work := func() {
		for ctx.Err() == nil {
			start := int(next.Add(int64(batch))) - batch
			if start >= n {
				return
			}
			for i := start; i < min(start+batch, n); i++ {
				do(i)
			}
		}
	}
	var wg sync.WaitGroup
	for range min(n/batch, mostWorkers, runtime.GOMAXPROCS(0)) - 1 {
		wg.Go(work)
	}
	work()
	wg.Wait()
}

// expand lists what a glob may match; what follows its last "*" is not yet known to exist.
func expand(ctx context.Context, glob string) []host.Match {
	slash := strings.LastIndexByte(glob[:strings.LastIndexByte(glob, '*')], '/')
	parent, rest := glob[:max(slash, 0)], glob[slash+1:]
	want, tail, hasTail := strings.Cut(rest, "/")
	if hasTail {
		tail = "/" + tail
	}
	dirs := []host.Match{{Path: parent}}
	if host.IsGlob(parent) {
		dirs = expand(ctx, parent)
	}
	found := make([][]host.Match, len(dirs))
	inBatches(ctx, len(dirs), usualBatch, func(i int) {
		dir := dirs[i]
		var names []string
		if dir.Err == nil {
			names, dir.Err = list(dir.Path + "/")
		}
		if dir.Err != nil && status.Of(dir.Err) != status.NotFound {
			found[i] = []host.Match{{Path: dir.Path + "/" + rest, Err: dir.Err}}
		}
		for _, name := range names {
			if host.MatchName(want, name) && (dir.Path != "/proc" || want[0] != '*' || name[0] <= '9') {
				found[i] = append(found[i], host.Match{Path: dir.Path + "/" + name + tail})
			}
		}
	})
	return slices.Concat(found...)
}

func list(dir string) ([]string, error) {
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, pathError("open", dir, err)
	}
	defer closeFD(fd)
	var names []string
	var buf [16 << 10]byte
	for {
		n, err := unix.Getdents(fd, buf[:])
		if n <= 0 {
			return names, pathError("list", dir, err)
		}
		_, _, names = unix.ParseDirent(buf[:n], -1, names)
	}
}

// closeFD closes a descriptor that was only read, where no error can lose data.
func closeFD(fd int) { _ = unix.Close(fd) }
