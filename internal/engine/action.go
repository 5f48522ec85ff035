package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

// Action is something that a person does at the CLI, and no tool can: editing the inventory, trusting
// a key, setting up a gate.
type Action struct {
	// Caller is the person at the CLI, unless it is set.
	Caller     Caller
	Name, Host string
	Args       []tool.Field
}

// Act records an action as a call is recorded: the attempt first, without which it does not run.
// What do returns is the record's excerpt.
func (e *Engine) Act(ctx context.Context, a Action, do func() (summary string, err error)) error {
	e.calls.RLock()
	defer e.calls.RUnlock()
	j := e.newJob(Request{Caller: cmp.Or(a.Caller, Caller{Door: "cli"}), Tool: a.Name, Args: a.Args})
	j.call.Hosts = a.Host
	person := func(r audit.Record) audit.Record {
		if r.Rule = "a person at the CLI"; j.Caller.Door != "cli" {
			r.Rule = "a person, through " + j.Caller.Door
		}
		return r
	}
	if _, err := e.record(ctx, j, person(e.attempt(j, nil))); err != nil {
		return status.Errorf(status.Failed, "the audit log cannot be written, so nothing was done: %w", err)
	}
	summary, err := do()
	e.keepReserve(j.state) // it may have listed the first approver, or freed the disk
	if err != nil {
		summary = err.Error()
	}
	o := outcome{text: clean(j.mask, summary), took: time.Since(j.start), result: tool.Result{Status: status.Of(err)}}
	if _, unrecorded := e.record(ctx, j, person(e.outcome(j, o))); unrecorded != nil && err == nil {
		return status.Errorf(status.Failed, "it was done, but the audit log cannot be written: %w", unrecorded)
	}
	return err
}
