package guard

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/status"
)

const mountinfo = "/proc/self/mountinfo"

// mountsFor is how long the mount table is believed before it is read again, beside a later call.
const mountsFor = 5 * time.Second

// mountTable remembers a machine's mounts, so that judging a path costs no round trip.
type mountTable struct {
	mu sync.Mutex
	// parsed is lazy, since most calls that read the table judge no path.
	parsed func() []linux.Mount
	read   time.Time
}

func (t *mountTable) get() (mounts []linux.Mount, read time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.parsed == nil {
		return nil, t.read
	}
	return t.parsed(), t.read
}

// keepMounts takes the table from whoever reads it.
func (h *Host) keepMounts(f host.File) {
	t := &h.machine.table
	t.mu.Lock()
	defer t.mu.Unlock()
	t.parsed, t.read = sync.OnceValue(func() []linux.Mount { return linux.ParseMountinfo(f.Data) }), time.Now()
	h.sawMounts.Store(true)
}

func (h *Host) readMounts(ctx context.Context) []linux.Mount {
	if files, err := h.system.Read(ctx, mountinfo); err == nil {
		h.keepMounts(files[0])
	}
	mounts, _ := h.machine.table.get()
	return mounts
}

// approach refuses a path that a look would mount, or get stuck on. A table that is getting old is
// refreshed in beside.
func (h *Host) approach(ctx context.Context, name string, beside *sync.WaitGroup) error {
	mounts, read := h.machine.table.get()
	m, _ := linux.MountOf(mounts, name)
	if read.IsZero() || m.Type == "autofs" {
		m, _ = linux.MountOf(h.readMounts(ctx), name)
	} else if time.Since(read) > mountsFor {
		beside.Go(func() { h.readMounts(ctx) })
	}
	return h.mayEnter(ctx, m)
}

// mountOf is the zero Mount until this call has read the table. Stat and Walk ask no more than that, which costs them
// no round trip: a tool reads the table, or resolves a path, before it follows one that the host or the caller named.
func (h *Host) mountOf(name string) (m linux.Mount) {
	if h.sawMounts.Load() && !host.IsGlob(name) {
		mounts, _ := h.machine.table.get()
		m, _ = linux.MountOf(mounts, name)
	}
	return m
}

// statReachable is the system's Stat with Follow, less the paths that a look would mount or get stuck on.
func (h *Host) statReachable(ctx context.Context, paths []string) ([]host.Info, error) {
	if slices.ContainsFunc(paths, host.IsGlob) { // a collector's own, whose entries would not pair with the paths
		return h.system.Stat(ctx, host.Follow, paths...)
	}
	infos, mounts := make([]host.Info, len(paths)), make([]linux.Mount, len(paths))
	var reachable []string
	for i, name := range paths {
		mounts[i] = h.mountOf(name)
		if infos[i] = (host.Info{Path: name, Err: h.mayEnter(ctx, mounts[i])}); infos[i].Err == nil {
			reachable = append(reachable, name)
		}
	}
	seen, err := h.system.Stat(ctx, host.Follow, reachable...)
	if err != nil {
		return nil, err
	}
	for i := range infos {
		if infos[i].Err != nil {
			continue
		}
		if infos[i], seen = seen[0], seen[1:]; mounts[i].CanHang() && status.Of(infos[i].Err) == status.Failed {
			infos[i].Err = status.Errorf(status.Unavailable, "%w", infos[i].Err) // its server has gone, which says nothing of the path
		}
	}
	return infos, nil
}

func (h *Host) mayEnter(ctx context.Context, m linux.Mount) error {
	h.mu.Lock()
	answered := slices.Contains(h.answering, m.Path)
	h.mu.Unlock()
	switch {
	case m.Type == "autofs":
		return status.Errorf(status.Unavailable, "%s is an automount that is not mounted now, and looking would mount it", m.Path)
	case m.CanHang() && !answered:
		if spaces, err := h.StatFS(ctx, m); err == nil && errors.Is(spaces[0].Err, errHung) {
			return status.Errorf(status.Timeout, "%s: %w", m.Path, errHung)
		}
		h.note(&h.answering, m.Path)
	}
	return nil
}
