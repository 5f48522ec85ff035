// Package engine is the one pipeline. Every call, from every door, is identified, validated, authorised,
// limited, recorded, run, redacted, bounded and recorded again. The real hosts are in its internal
// directory, so nothing else can reach them.
package engine

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/engine/internal/guard"
	"github.com/auscult/auscult/internal/engine/internal/shell"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/tool"
)

// Options is all that an engine is made of.
type Options struct {
	Version  string
	Tools    []*tool.Tool
	Config   *config.Config
	Flags    policy.Flags
	StateDir string
	// SSHConfig replaces the configuration's ssh.config.
	SSHConfig string
	// Terminal is nil unless a person can be asked for a passphrase or a password.
	Terminal Terminal
	Log      *slog.Logger
	// Connect replaces the real hosts, as with a recording.
	Connect func(*policy.Target) (host.System, error)
}

// Terminal is a person who can be asked.
type Terminal = shell.Terminal

// Engine serves one caller.
type Engine struct {
	options Options
	policy  *policy.Policy
	audit   *audit.Log
	user    func() string
	started time.Time

	rate  *rate.Limiter
	slots chan struct{}
	stats stats
	// calls lets Close wait for the records of calls under way.
	calls sync.RWMutex

	mu       sync.Mutex
	machines map[string]*guard.Machine

	noting      sync.Mutex
	configNoted bool
}

// New checks the policy. It touches no host and no file.
func New(o Options) (*Engine, error) {
	p, err := policy.New(o.Config, o.Flags, o.Tools, ownPaths(o))
	if err != nil {
		return nil, err
	}
	if o.Log == nil {
		o.Log = slog.New(slog.DiscardHandler)
	}
	return &Engine{
		options: o, policy: p, audit: audit.Open(o.StateDir), user: sync.OnceValue(osUser), started: time.Now(),
		rate:  rate.NewLimiter(rate.Limit(p.Limits.CallsPerMinute)/60, p.Limits.Burst),
		slots: make(chan struct{}, p.Limits.CallsAtOnce), machines: map[string]*guard.Machine{},
	}, nil
}

// Policy is the policy in force.
func (e *Engine) Policy() *policy.Policy { return e.policy }

// Tools lists those that the caller may use.
func (e *Engine) Tools() []*tool.Tool {
	return slices.DeleteFunc(slices.Clone(e.options.Tools), func(t *tool.Tool) bool { return e.policy.Tool(t) != nil })
}

// Warm opens the audit log ahead of the first call, and records the configuration if it is new.
func (e *Engine) Warm(ctx context.Context, caller Caller) {
	e.calls.RLock()
	defer e.calls.RUnlock()
	e.audit.Warm()
	if err := e.noteConfig(ctx, caller); err != nil {
		e.options.Log.Warn("no call can run", "why", err)
	}
}

// Close waits for calls under way, which the caller has cancelled, and ends all work on every host.
func (e *Engine) Close() error {
	e.calls.Lock()
	defer e.calls.Unlock()
	failures := make([]error, 1+len(e.machines))
	var wg sync.WaitGroup
	i := 1
	for _, m := range e.machines {
		failure := &failures[i]
		wg.Go(func() { *failure = m.System.Close() })
		i++
	}
	failures[0] = e.audit.Close()
	wg.Wait()
	return errors.Join(failures...)
}
