// Package collect gathers typed facts from a host, in as few round trips as it can. What it could not see it
// reports to the host's Missed; an error means that there are no facts at all.
package collect

import (
	"context"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/status"
)

// Files is the outcome of one read, by path.
type Files map[string]host.File

// Read reads paths and globs in one round trip.
func Read(ctx context.Context, h host.Host, paths ...string) (Files, error) {
	if len(paths) == 0 {
		return Files{}, nil
	}
	list, err := h.Read(ctx, paths...)
	files := make(Files, len(list))
	for _, f := range list {
		if f.Err != nil {
			f.Data = nil
		}
		files[f.Path] = f
	}
	return files, err
}

// Text is a file of one value, or "" if it could not be read.
func (f Files) Text(path string) string { return strings.TrimSpace(string(f[path].Data)) }

// Has reports whether a file could be read.
func (f Files) Has(path string) bool {
	file, found := f[path]
	return found && file.Err == nil
}

// Parse reads a file that must be there and make sense.
func Parse[T any](files Files, path string, parse func([]byte) (T, bool)) (T, error) {
	f, found := files[path]
	value, ok := parse(f.Data)
	switch {
	case !found:
		f.Err = fs.ErrNotExist
	case f.Err == nil && ok:
		return value, nil
	case f.Err == nil:
		return value, fmt.Errorf("%s is not in the format that Linux gives it", path)
	}
	if status.Of(f.Err) == status.NotFound {
		return value, status.Errorf(status.Unavailable, "%s is missing; the host must run Linux, with /proc mounted", path)
	}
	return value, fmt.Errorf("%s: %w", path, f.Err)
}

// unseen reports whether an error hides something. A process that has exited, or a file that this
// kernel lacks, hides nothing.
func unseen(err error) bool { return err != nil && status.Of(err) != status.NotFound }

// procPaths names a file of each process, or of all of them if none is given.
func procPaths(name string, pids []int) []string {
	if len(pids) == 0 {
		return []string{"/proc/*/" + name}
	}
	paths := make([]string, len(pids))
	for i, pid := range pids {
		paths[i] = linux.ProcPath(pid, name)
	}
	return paths
}

// Window is how long rates are measured for.
const Window = 200 * time.Millisecond

// Sample is two reads of the same counters.
type Sample struct {
	Before, After Files
	Window        time.Duration
}

// Twice reads paths, and again a window later.
func Twice(ctx context.Context, h host.Host, window time.Duration, paths ...string) (Sample, error) {
	const uptime = "/proc/uptime"
	paths = append([]string{uptime}, paths...)
	var s Sample
	if _, err := h.Self(ctx); err != nil { // connecting is no part of the window
		return s, err
	}
	start := time.Now()
	before, err := Read(ctx, h, paths...)
	if err != nil {
		return s, err
	}
	select {
	case <-time.After(window - time.Since(start)):
	case <-ctx.Done():
		return s, ctx.Err()
	}
	s.Before, s.Window = before, time.Since(start)
	if s.After, err = Read(ctx, h, paths...); err != nil {
		return s, err
	}
	// Our clock is the finer one, but only the host's is free of the network's jitter.
	first, _ := linux.ParseUptime(s.Before[uptime].Data)
	second, _ := linux.ParseUptime(s.After[uptime].Data)
	if there := second - first; there > 0 && (there-s.Window).Abs() > linux.Tick {
		s.Window = there
	}
	return s, nil
}

// Rate is the growth of a counter in a second. A counter that was reset gives 0.
func (s Sample) Rate(before, after int64) float64 {
	return float64(max(after-before, 0)) / s.Window.Seconds()
}
