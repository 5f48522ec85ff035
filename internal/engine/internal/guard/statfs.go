package guard

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/status"
)

const (
	// mountPatience is how long a mount that can hang gets to answer, beyond the time that the others took.
	mountPatience = 1500 * time.Millisecond
	// hungFor is how long it is then left alone.
	hungFor = 30 * time.Second
)

var errHung = status.Errorf(status.Timeout, "the mount does not answer")

// mountWatch lets one probe at a time near a mount, and remembers those that hung.
type mountWatch struct {
	mu     sync.Mutex
	probes map[string]*probe
}

type probe struct {
	done      chan struct{}
	space     host.Space
	hungUntil time.Time
}

// StatFS implements host.Host.
func (h *Host) StatFS(ctx context.Context, mounts ...linux.Mount) ([]host.Space, error) {
	h.use("statfs")
	var safe []string
	for _, m := range mounts {
		if !m.CanHang() && m.Type != "autofs" {
			safe = append(safe, m.Path)
		}
	}
	start := time.Now()
	measured, err := h.system.StatFS(ctx, safe...)
	if err != nil {
		return nil, late(err, "statfs")
	}
	patience := mountPatience + 2*time.Since(start)
	stuck := sync.OnceValue(func() map[string]bool { return h.stuckProbes(ctx) })
	spaces := make([]host.Space, len(mounts))
	var wg sync.WaitGroup
	for i, m := range mounts {
		switch {
		case m.Type == "autofs": // asking would mount it
			spaces[i] = host.Space{Path: m.Path}
		case m.CanHang():
			wg.Go(func() {
				spaces[i] = h.machine.mounts.measure(ctx, m.Path, func() host.Space {
					if m.FUSE() && stuck()[m.Path] {
						return host.Space{Path: m.Path, Err: errHung}
					}
					return h.probe(ctx, m.Path, patience)
				})
				if spaces[i].Err == nil {
					h.note(&h.answering, m.Path)
				}
			})
		default:
			spaces[i], measured = measured[0], measured[1:]
		}
	}
	wg.Wait()
	return spaces, nil
}

func (w *mountWatch) measure(ctx context.Context, mount string, ask func() host.Space) host.Space {
	w.mu.Lock()
	p := w.probes[mount]
	mine := p == nil || !p.hungUntil.IsZero() && time.Now().After(p.hungUntil)
	if mine {
		if p = (&probe{done: make(chan struct{})}); w.probes == nil {
			w.probes = map[string]*probe{}
		}
		w.probes[mount] = p
	}
	w.mu.Unlock()
	if mine {
		p.space = ask()
		w.mu.Lock()
		if p.hungUntil = time.Now().Add(hungFor); !errors.Is(p.space.Err, errHung) {
			delete(w.probes, mount)
		}
		w.mu.Unlock()
		close(p.done)
		return p.space
	}
	select {
	case <-p.done:
		return p.space
	case <-ctx.Done():
		return host.Space{Path: mount, Err: ctx.Err()}
	}
}

// probe asks from a process of its own, because a thread stuck in the kernel would keep us from exiting.
func (h *Host) probe(ctx context.Context, mount string, patience time.Duration) host.Space {
	patient, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	out, err := h.Run(patient, host.StatFSCommand(mount))
	switch {
	case err == nil:
		return host.ParseSpace(mount, string(out))
	case patient.Err() != nil && ctx.Err() == nil:
		err = errHung
	case strings.HasSuffix(err.Error(), "Permission denied"):
		err = &fs.PathError{Op: "statfs", Path: mount, Err: fs.ErrPermission}
	}
	return host.Space{Path: mount, Err: err}
}

// stuckProbes finds the mounts on which an earlier run's probe still waits. Once a FUSE server has taken
// a request, not even SIGKILL ends the wait, so another probe would only add another stuck process.
func (h *Host) stuckProbes(ctx context.Context) map[string]bool {
	stats, _ := h.system.Read(ctx, "/proc/*/stat") // without them, the mount is simply probed
	var waiting []string
	for _, f := range stats {
		if strings.Contains(string(f.Data), " (stat) D ") {
			waiting = append(waiting, path.Dir(f.Path)+"/cmdline")
		}
	}
	commands, _ := h.system.Read(ctx, waiting...)
	stuck := map[string]bool{}
	for _, f := range commands {
		if _, mount, ours := strings.Cut(string(f.Data), strings.Join(host.StatFSCommand("").Args(), "\x00")); ours {
			stuck[strings.TrimSuffix(mount, "\x00")] = true
		}
	}
	return stuck
}
