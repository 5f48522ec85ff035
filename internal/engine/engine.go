// Package engine is the one pipeline. Every call, from every door, is identified, validated, authorised,
// limited, recorded, run, redacted, bounded and recorded again. The real hosts are in its internal
// directory, so nothing else can reach them.
package engine

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/auscult/auscult/internal/approval"
	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/engine/internal/shell"
	"github.com/auscult/auscult/internal/grant"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/proposal"
	"github.com/auscult/auscult/internal/store"
	"github.com/auscult/auscult/internal/tool"
)

// Options is all that an engine is made of.
type Options struct {
	Version string
	Tools   []*tool.Tool
	Config  *config.Config
	Flags   policy.Flags
	// Reload, if set, gives a configuration that has changed since it was last asked, or nil.
	Reload   func() (*config.Config, error)
	StateDir string
	// Recorder replaces the audit log in StateDir.
	Recorder Recorder
	// Connections, if set, is shared with the engines of other callers.
	Connections *Connections
	// Store, if set, replaces the database in StateDir, and stays open.
	Store *store.DB
	// Grants, if set, replaces the book in that database, so that the engines of many callers read it once.
	Grants *grant.Book
	// Reviewer, if set, sees each script and proposal. ApprovalURL gives the page that a proposal's answer links to.
	Reviewer    Reviewer
	ApprovalURL func(change.ID) string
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

// Recorder keeps the audit records, as *audit.Log does.
type Recorder interface {
	Configure(audit.Settings)
	Warm()
	Append(ctx context.Context, records ...audit.Record) (audit.Receipt, error)
	NoteConfig(ctx context.Context, source, digest string, r audit.Record) error
	Close() error
}

// Engine serves one caller.
type Engine struct {
	options   Options
	audit     Recorder
	db        *store.DB
	proposals proposal.Store
	grants    granting
	user      func() string
	started   time.Time

	rate     *rate.Limiter
	refusals *rate.Limiter
	stats    stats
	machines *Connections
	// closing counts this engine's connections that are being closed.
	closing sync.WaitGroup
	// calls lets Close wait for the records of calls under way.
	calls sync.RWMutex

	reloading sync.Mutex
	state     *state
	// configured holds every host that any version of the configuration has had.
	configured map[string]bool
}

// New checks the policy. It touches no host and writes nothing.
func New(o Options) (*Engine, error) {
	if o.Log == nil {
		o.Log = slog.New(slog.DiscardHandler)
	}
	e := &Engine{options: o, audit: o.Recorder, user: sync.OnceValue(osUser), started: time.Now(), configured: map[string]bool{}}
	// This pace stays below journald's default limit, past which it would drop the records of real calls.
	e.refusals = rate.NewLimiter(100, 1000)
	if e.audit == nil {
		e.audit = audit.Open(o.StateDir)
	}
	if e.db = o.Store; e.db == nil {
		e.db = store.SQLite(o.StateDir)
	}
	e.proposals = proposal.In(e.db)
	if e.grants.book = o.Grants; o.Grants == nil && o.StateDir != "" {
		e.grants.book = grant.Open(e.db, approval.LocalList)
	}
	if e.machines = o.Connections; e.machines == nil {
		e.machines = &Connections{}
	}
	if id := o.Flags.Identity; id != nil {
		e.user = func() string { return Clean(id.User) }
	}
	var err error
	if e.state, err = e.newState(o.Config); err != nil {
		return nil, err
	}
	e.audit.Configure(auditSettings(o.Config.Audit))
	e.rate = rate.NewLimiter(e.state.callRate())
	return e, nil
}

// Policy is the policy in force. It is another one after each change of the configuration or the grants.
func (e *Engine) Policy() *policy.Policy { return e.current().policy }

// Warm opens the audit log ahead of the first call, and records the configuration if it is new.
func (e *Engine) Warm(ctx context.Context, caller Caller) {
	e.calls.RLock()
	defer e.calls.RUnlock()
	e.audit.Warm()
	if err := e.NoteConfig(ctx, caller); err != nil {
		e.options.Log.Warn("no call can run", "why", err)
	}
}

// NoteConfig records the configuration in force, unless that has been done.
func (e *Engine) NoteConfig(ctx context.Context, caller Caller) error {
	return e.noteConfig(ctx, e.current(), caller)
}

// Close waits for calls under way, which the caller has cancelled, and ends all work on every host.
func (e *Engine) Close() error {
	e.calls.Lock()
	defer e.calls.Unlock()
	var wg sync.WaitGroup
	var hosts error
	wg.Go(func() { hosts = e.machines.close(e) })
	err := e.audit.Close()
	if e.options.Store == nil {
		err = errors.Join(err, e.db.Close())
	}
	wg.Wait()
	return errors.Join(err, hosts)
}
