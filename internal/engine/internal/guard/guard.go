// Package guard is the host that a tool holds. It checks policy at each use, records each use, and
// redacts text before the tool sees it.
package guard

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/mask"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/status"
)

// Machine is what the calls to one host share.
type Machine struct {
	System host.System
	mounts mountWatch
	table  mountTable
}

// Host implements host.Host for one call.
type Host struct {
	// Mask, if set before the first use, applies to the lines of files, the journal and containers.
	Mask *mask.Masker

	machine *Machine
	system  host.System
	target  *policy.Target

	mu sync.Mutex
	// paths grows as links among the granted and denied folders are followed.
	paths       policy.Paths
	denyLinks   sync.Once
	denyFailure error
	// answering holds the network mounts that this call has seen answer.
	answering []string
	sawMounts atomic.Bool
	trail     trail
}

var _ host.Host = (*Host)(nil)

// New guards one call.
func New(m *Machine, t *policy.Target) *Host {
	return &Host{machine: m, system: m.System, target: t, paths: t.Paths, trail: trail{Trail: Trail{Gated: t.Paths.OnGate()}}}
}

// Name implements host.Host.
func (h *Host) Name() string { return h.target.Name }

// Settings implements host.Host.
func (h *Host) Settings() host.Settings { return h.target.Settings }

// Self implements host.Host.
func (h *Host) Self(ctx context.Context) (host.Self, error) {
	self, err := h.system.Self(ctx)
	if err == nil {
		h.mu.Lock()
		h.trail.Self = self
		h.mu.Unlock()
	}
	return self, err
}

func (h *Host) rules() policy.Paths {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.paths
}

// settled is the rules once the links among denied folders have been followed.
func (h *Host) settled(ctx context.Context) (policy.Paths, error) {
	if len(h.target.Paths.Deny) > 0 {
		h.denyLinks.Do(func() { h.denyFailure = h.followDenied(ctx) })
	}
	return h.rules(), h.denyFailure
}

// late names the source that a deadline passed on.
func late(err error, source string) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return status.Errorf(status.Timeout, "%s gave no answer in time: %w", source, err)
	}
	return err
}
