package guard

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/status"
)

// mountsFor is how long the mount table is believed before it is read again, beside a later call.
const mountsFor = 5 * time.Second

// mountTable remembers a machine's mounts, so that judging a path costs no round trip.
type mountTable struct {
	mu     sync.Mutex
	mounts []linux.Mount
	read   time.Time
}

func (h *Host) readMounts(ctx context.Context) []linux.Mount {
	t := &h.machine.table
	files, err := h.system.Read(ctx, "/proc/self/mountinfo")
	t.mu.Lock()
	defer t.mu.Unlock()
	if err == nil {
		t.mounts, t.read = linux.ParseMountinfo(files[0].Data), time.Now()
	}
	return t.mounts
}

// approach refuses a path that a look would mount, or get stuck on. A table that is getting old is
// refreshed in beside.
func (h *Host) approach(ctx context.Context, name string, beside *sync.WaitGroup) error {
	t := &h.machine.table
	t.mu.Lock()
	mounts, read := t.mounts, t.read
	t.mu.Unlock()
	m, _ := linux.MountOf(mounts, name)
	if read.IsZero() || m.Type == "autofs" {
		m, _ = linux.MountOf(h.readMounts(ctx), name)
	} else if time.Since(read) > mountsFor {
		beside.Go(func() { h.readMounts(ctx) })
	}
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
