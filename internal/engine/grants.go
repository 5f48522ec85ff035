package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/auscult/auscult/internal/approval"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/grant"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/tool"
)

// granting is an engine's link to the grants and stops of its state. A gate has no state, and so no book.
type granting struct {
	book *grant.Book
	// turn keeps an older reading from replacing a newer.
	turn sync.Mutex
	// active belongs to the engine's lock on its state.
	active []policy.Grant
}

// watch gives a context that "auscult stop" cancels.
func (g *granting) watch(ctx context.Context) (_ context.Context, done func()) {
	if g.book == nil {
		return ctx, func() {}
	}
	return g.book.Watch(ctx)
}

// TakeGrants brings Policy up to date with the grants, as read within maxAge. If they cannot be read, there are none.
func (e *Engine) TakeGrants(ctx context.Context, maxAge time.Duration) error {
	if e.grants.book == nil {
		return nil
	}
	e.grants.turn.Lock()
	defer e.grants.turn.Unlock()
	active, err := e.grants.book.Active(ctx, maxAge)
	e.reloading.Lock()
	defer e.reloading.Unlock()
	e.grants.active = active
	if p := e.state.policy.Granting(active); p != e.state.policy {
		e.state = e.state.with(p, e.state.rejected)
	}
	return err
}

// grantedJob is newJob for a call. Only a tool that needs a grant waits for the store, and it asks afresh.
func (e *Engine) grantedJob(ctx context.Context, req Request) *job {
	j := e.newJob(req)
	if !j.policy.NeedsGrant(req.Tool, req.Args) {
		return j
	}
	err := e.TakeGrants(ctx, 0)
	if j = e.newJob(req); err != nil {
		j.notes = append(j.notes, "no grant counts, because they cannot be read: "+err.Error())
	}
	return j
}

// Grants lists those in force.
func (e *Engine) Grants(ctx context.Context) ([]policy.Grant, error) {
	return e.grants.book.Active(ctx, 0)
}

// GrantRequest asks for a toolset on some hosts, named as in a call.
type GrantRequest struct {
	Caller         Caller
	Toolset, Hosts string
	Life           time.Duration
	// Key asks the person, who must be shown what it will sign. It is called only for a request that is valid.
	Key func(what string) (approval.Signer, error)
}

// Grant turns a toolset on for a while, and says so in words. Its refusal is recorded too.
func (e *Engine) Grant(ctx context.Context, r GrantRequest) (summary string, err error) {
	action := Action{Caller: r.Caller, Name: "grant", Host: r.Hosts, Args: []tool.Field{
		{Name: "toolset", Value: r.Toolset}, {Name: "for", Value: measure.Span(r.Life).String()},
	}}
	targets, invalid := e.Policy().Grantable(r.Toolset, r.Hosts)
	var names []string
	for _, t := range targets {
		names = append(names, t.Name)
	}
	action.Host = cmp.Or(strings.Join(names, ","), r.Hosts)
	err = e.Act(ctx, action, func() (string, error) {
		if err := cmp.Or(invalid, grant.CheckLife(r.Life)); err != nil {
			return "", err
		}
		what := fmt.Sprintf("the %s toolset on %s", r.Toolset, strings.Join(names, ", "))
		key, err := r.Key(what + " for " + measure.Span(r.Life).String())
		if err != nil {
			return "", err
		}
		g, err := e.grants.book.Add(ctx, r.Toolset, names, r.Life, key)
		summary = fmt.Sprintf("%s granted %s until %s", g.Approver, what, measure.Clock(g.Expires.Local()))
		return summary, err
	})
	if err != nil {
		return "", err
	}
	if slices.ContainsFunc(targets, func(t *policy.Target) bool { return t.Mode == config.ModeGate }) {
		summary += fmt.Sprintf("\na gate must allow it too, with [tools] toolsets = [%q] in its %s", r.Toolset, config.GatePolicy)
	}
	return summary, nil
}

// Stop ends all grants, and cancels the running calls of every process on this state.
func (e *Engine) Stop(ctx context.Context, caller Caller) (summary string, err error) {
	err = e.Act(ctx, Action{Caller: caller, Name: "stop"}, func() (string, error) {
		ended, err := e.grants.book.Stop(ctx, e.who(caller))
		if err != nil {
			return "", fmt.Errorf("nothing was stopped: %w; end the Auscult processes instead", err)
		}
		summary = "running calls are being cancelled, and " + measure.Count(int(ended), "grant has", "grants have") + " ended"
		return summary, nil
	})
	return summary, err
}
