package engine

import (
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/time/rate"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/mask"
	"github.com/auscult/auscult/internal/policy"
)

// state is what one version of the configuration decides. A call keeps the state that it began with.
type state struct {
	config *config.Config
	policy *policy.Policy
	mask   *mask.Masker
	slots  chan struct{}
	// rejected says why a later version is not in force.
	rejected string

	noting sync.Mutex
	noted  bool
}

func (e *Engine) newState(c *config.Config) (*state, error) {
	o := e.options
	// Removing the last host must not hand this machine to a client that never had it.
	o.Flags.NoLocal = o.Flags.NoLocal || e.state != nil && !slices.ContainsFunc(e.state.policy.Inventory(), func(t *policy.Target) bool { return t.Mode == config.ModeLocal })
	// Nor may a host that is taken out of the file stay on as a bare alias, without its gate or its rules.
	for name := range e.configured {
		if _, still := c.Hosts[name]; !still {
			o.Flags.Removed = append(o.Flags.Removed, name)
		}
	}
	p, err := policy.New(c, o.Flags, o.Tools, ownPaths(append(c.ModelKeyFiles(), o.StateDir, c.File, c.Mask.Key, c.Server.TLSKey, c.Server.SSH.Key)...))
	if err != nil {
		return nil, err
	}
	p = p.Granting(e.grants.active)
	m, err := c.Masker(o.StateDir)
	if err != nil {
		return nil, err
	}
	for name := range c.Hosts {
		e.configured[name] = true
	}
	if old := e.state; old != nil && cap(old.slots) == p.Limits.CallsAtOnce {
		return &state{config: c, policy: p, mask: m, slots: old.slots}, nil
	}
	return &state{config: c, policy: p, mask: m, slots: make(chan struct{}, p.Limits.CallsAtOnce)}, nil
}

func (s *state) with(p *policy.Policy, rejected string) *state {
	return &state{config: s.config, policy: p, mask: s.mask, slots: s.slots, rejected: rejected}
}

func (s *state) callRate() (perSecond rate.Limit, burst int) {
	return rate.Limit(s.policy.Limits.CallsPerMinute) / 60, s.policy.Limits.Burst
}

// current takes up a changed configuration. A broken one leaves the old policy in force.
func (e *Engine) current() *state {
	e.reloading.Lock()
	defer e.reloading.Unlock()
	if e.options.Reload == nil {
		return e.state
	}
	c, err := e.options.Reload()
	if c == nil && err == nil {
		return e.state
	}
	var next *state
	if err == nil {
		next, err = e.newState(c)
	}
	if err != nil {
		e.options.Log.Warn("the earlier configuration stays in force", "error", err)
		next = e.state.with(e.state.policy, err.Error())
	}
	e.state = next
	e.audit.Configure(auditSettings(next.config.Audit))
	perSecond, burst := next.callRate()
	e.rate.SetLimit(perSecond)
	e.rate.SetBurst(burst)
	e.machines.keep(e, next)
	return next
}

// ownPaths lists our state and configuration, by their names and by where those lead.
func ownPaths(names ...string) []string {
	var own []string
	for _, name := range names {
		if name == "" {
			continue
		}
		own = append(own, filepath.ToSlash(name))
		// The state directory may not exist yet, though its parent does.
		if dir, err := filepath.EvalSymlinks(filepath.Dir(name)); err == nil {
			own = append(own, filepath.ToSlash(filepath.Join(dir, filepath.Base(name))))
		}
		if target, err := filepath.EvalSymlinks(name); err == nil {
			own = append(own, filepath.ToSlash(target))
		}
	}
	slices.Sort(own)
	return slices.Compact(own)
}
