package engine

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"runtime/debug"
	"time"

	"github.com/auscult/auscult/internal/engine/internal/guard"
	"github.com/auscult/auscult/internal/engine/internal/link"
	"github.com/auscult/auscult/internal/grant"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/render"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

// outcome is how a call ended on one host: first as the tool left it, then as finish words it.
type outcome struct {
	target *policy.Target
	data   tool.Data
	err    error
	trail  guard.Trail
	notes  []string
	took   time.Duration

	result tool.Result
	text   string
	sheet  *render.Sheet
	// recorded is set if that was done ahead of the call's end.
	recorded bool
}

func (e *Engine) runService(ctx context.Context, j *job) outcome {
	var o outcome
	o.data, o.err = e.invoke(ctx, j, tool.Target{Service: service{e: e, caller: j.Caller, state: j.state, trail: &o.trail, deadline: time.Now().Add(j.timeout)}})
	o.took = time.Since(j.start)
	e.finish(j, &o)
	return o
}

// runOn runs the call on one host. It calls quiet, if set, when the host keeps its login waiting.
func (e *Engine) runOn(ctx context.Context, j *job, target *policy.Target, quiet func()) outcome {
	start := time.Now()
	o := outcome{target: target}
	if j.Step == nil { // a step has one host, and was judged in full
		o.err = target.Call(j.call)
	}
	if o.err == nil {
		o.err = e.reach(ctx, j, &o, quiet)
		o.err = j.explain(ctx, o.err, o.trail)
	}
	o.took = time.Since(start)
	e.finish(j, &o)
	return o
}

func (e *Engine) reach(ctx context.Context, j *job, o *outcome, quiet func()) error {
	key := e.keyOf(j.state, o.target)
	if j.Scope != nil {
		key.name = "" // whatever its client calls it, a gate has one machine
	}
	m, err := e.machines.take(ctx, j.timeout, key, func() (*machine, error) { return e.connect(j, o.target) })
	if err != nil {
		return err
	}
	defer e.machines.put(m, j.policy.Limits.Connections)
	if quiet != nil {
		ended := make(chan struct{})
		defer close(ended)
		go func() {
			select {
			case <-m.dialer.Seat.Quiet:
				quiet()
			case <-ended:
			}
		}()
	}
	if j.call.Tool.Risk == tool.Change {
		return e.reachChange(ctx, j, m, o)
	}
	if err := e.reviewScript(ctx, j, o.target); err != nil {
		return err
	}
	if m.gate != nil {
		return e.askGate(ctx, j, m, o)
	}
	done, err := m.dialer.AwaitTurn(ctx)
	if err != nil {
		return err
	}
	defer done()
	h := guard.New(m.guarded, o.target)
	if j.call.Tool.Risk == tool.Content {
		h.Mask = j.mask // other tools follow the paths and addresses that they read
	}
	o.data, err = e.supervise(ctx, j, h)
	o.trail = h.Trail()
	return err
}

// awaitPerson logs in ahead of the call's deadline, since the time that a person takes to type is not the call's.
func awaitPerson[T any](ctx context.Context, person Terminal, login func(context.Context) (T, error)) error {
	if person == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, link.PersonTimeout)
	defer cancel()
	_, err := login(ctx)
	return err
}

// supervise holds a tool to the deadline, even one that is stuck in the kernel.
func (e *Engine) supervise(ctx context.Context, j *job, h *guard.Host) (tool.Data, error) {
	if err := awaitPerson(ctx, e.options.Terminal, h.Self); err != nil {
		return nil, err
	}
	// The tool's own deadline comes first, so that it can still say what it has and what it waited for.
	margin := min(j.timeout/10, 300*time.Millisecond)
	ctx, cancel := context.WithTimeout(ctx, j.timeout-margin)
	defer cancel()

	var data tool.Data
	done := make(chan error, 1)
	go func() {
		_, err := h.Self(ctx)
		if err == nil {
			data, err = e.invoke(ctx, j, tool.Target{Host: h})
		}
		done <- err
	}()
	var ticks, giveUp <-chan time.Time
	if j.Progress != nil && j.fleet == nil {
		ticks = time.Tick(time.Second)
	}
	for ended := ctx.Done(); ; {
		select {
		case err := <-done:
			return data, err
		case <-ticks:
			j.Progress(Progress{Message: Clean(h.Name() + ": " + cmp.Or(h.Trail().Latest, "connecting"))})
		case <-ended:
			ended, giveUp = nil, time.After(margin)
		case <-giveUp:
			return nil, ctx.Err()
		}
	}
}

func (e *Engine) invoke(ctx context.Context, j *job, target tool.Target) (data tool.Data, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			e.options.Log.Error("panic", "tool", j.Tool, "cause", cause, "stack", string(debug.Stack()))
			data, err = nil, panicked(j.Tool, cause)
		}
	}()
	return j.call.Run(ctx, target)
}

// explain adds the way out to the errors that any tool can meet.
func (j *job) explain(ctx context.Context, err error, trail guard.Trail) error {
	switch {
	case errors.As(context.Cause(ctx), new(grant.Stopped)):
		return context.Cause(ctx)
	case ctx.Err() != nil:
		return errors.New("the call was cancelled")
	case errors.Is(err, context.DeadlineExceeded):
		return status.Errorf(status.Timeout, "no answer within %s, while waiting for %s; ask for less, or the operator can raise [limits] timeout",
			measure.Span(j.timeout), cmp.Or(trail.Latest, "the host"))
	case errors.Is(err, fs.ErrPermission):
		return status.Errorf(status.Denied, "%w to %s (%s)", err, trail.Self.User, trail.Privilege())
	}
	return err
}
