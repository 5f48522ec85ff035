package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/render"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
	"github.com/auscult/auscult/internal/wire"
)

// Caller is who asks, beside the OS user.
type Caller struct {
	Door string
	// User replaces the OS user in records, where the door knows better.
	User string
	// Client is the MCP client's own account of itself.
	Client string
}

// Request is one call as a door received it.
type Request struct {
	Caller Caller
	Tool   string
	Args   []tool.Field
	// Malformed is set when the door could not read the request. It is recorded and refused.
	Malformed error
	Style     render.Style
	// Scope, on a gate, is the client's side of the call.
	Scope *wire.Scope
	// Step makes it a step in the life of the proposal that Tool and Args word. Only a gate and the engine set it.
	Step *wire.Step
	// Progress, if set, hears of a call that takes a while. Calls to it never overlap.
	Progress func(Progress)
	// Early, if set, gets the results of a fan-out as they come, under each host's own name. Calls to it may overlap.
	Early func(host string, r tool.Result)
}

// Reply is the answer, redacted and bounded.
type Reply struct {
	tool.Answer
	// Invalid is set when the request itself was wrong.
	Invalid bool

	text string
}

// Text is the whole answer as text, in which the results of several hosts are merged.
func (r Reply) Text() string { return r.text }

// job is a call on its way through the pipeline.
type job struct {
	Request
	*state
	timeout time.Duration
	id      string
	start   time.Time
	call    tool.Call
	targets []*policy.Target
	budget  budget
	notes   []string
	refused bool
	// proposed is a proposal's own arguments, since Args may describe a step for the records.
	proposed []tool.Field
	// review is a script's, which serves all hosts of the call.
	review scriptReview
	// fleet merges the results of a fan-out, and asked is the limit before that widened it.
	fleet *render.Fleet
	asked int
}

func (e *Engine) newJob(req Request) *job {
	req.Style.Tools = e.options.Tools
	j := &job{Request: req, state: e.current(), id: newCallID(), start: time.Now()}
	j.budget, j.timeout = j.budgetFor(false, 1), j.policy.Limits.Timeout.Value()
	if j.mask != nil && req.Progress != nil {
		j.Progress = func(p Progress) {
			p.Message = j.mask.String(p.Message)
			req.Progress(p)
		}
	}
	if j.rejected != "" && req.Scope == nil {
		j.notes = []string{"the configuration was changed, but the earlier one stays in force: " + j.rejected}
	}
	if req.Scope != nil && req.Scope.Call != "" {
		j.id += " for " + render.Clip(Clean(req.Scope.Call), 64)
	}
	return j
}

// Call takes a request through the pipeline. It always answers.
func (e *Engine) Call(ctx context.Context, req Request) Reply {
	e.calls.RLock()
	defer e.calls.RUnlock()
	ctx, done := e.grants.watch(ctx)
	defer done()
	j := e.grantedJob(ctx, req)
	refusal := e.admit(j)
	if refusal == nil {
		refusal = e.limit(ctx, j)
	}
	if refusal != nil {
		return e.refuse(ctx, j, refusal)
	}
	defer func(slots chan struct{}) { <-slots }(j.slots)
	// A queue can be minutes long, and what was taken away meanwhile must not run.
	if e.Policy() != j.policy {
		j = e.grantedJob(ctx, req)
		if refusal := e.admit(j); refusal != nil {
			return e.refuse(ctx, j, refusal)
		}
	}
	return e.carryOut(ctx, j, e.attempted(j)...)
}

// carryOut runs an admitted call between its records. An answer that cannot be recorded is not given.
func (e *Engine) carryOut(ctx context.Context, j *job, attempt ...audit.Record) Reply {
	receipt, err := e.record(ctx, j, attempt...)
	if err != nil {
		return e.unrecorded(j, "nothing was run", err)
	}
	j.noteReceipt(receipt)
	outcomes := e.runAll(ctx, j)
	if _, err := e.record(ctx, j, e.outcomes(j, outcomes)...); err != nil {
		return e.unrecorded(j, "the answer is withheld", err)
	}
	return e.reply(j, outcomes)
}

// admit validates and authorises. An error that is no *policy.Refusal means a wrong request.
func (e *Engine) admit(j *job) (err error) {
	if j.Malformed != nil {
		return j.Malformed
	}
	if j.Scope != nil && j.rejected != "" {
		return policy.Refuse("gate", "the gate serves nothing until its policy is mended")
	}
	if j.Step != nil {
		return e.admitStep(j)
	}
	if err := j.unmask(e.options.Flags.Person); err != nil {
		return err
	}
	i := slices.IndexFunc(e.options.Tools, func(t *tool.Tool) bool { return t.Name == j.Tool })
	if i < 0 {
		var names []string
		for _, t := range j.policy.Tools() {
			names = append(names, t.Name)
		}
		return status.Errorf(status.NotFound, "no tool %.64q%s", j.Tool, status.Closest(j.Tool, names))
	}
	t := e.options.Tools[i]
	if j.Scope != nil && !t.OnHost {
		return policy.Refuse("gate", "%s is not served by a gate", t.Name)
	}
	// A tool that is off says nothing of its arguments.
	if err := j.policy.Tool(t); err != nil {
		return err
	}
	if err := e.ownCursor(j); err != nil {
		return err
	}
	if j.call, err = t.Decode(j.Args, j.policy.Limits.Rows); err != nil || !t.OnHost {
		j.budget = j.budgetFor(j.call.Large, 1)
		return err
	}
	j.call.Mask(j.mask)
	for _, other := range j.call.Borrowed() {
		if err := j.policy.Tool(other); err != nil {
			return err
		}
	}
	if j.targets, err = j.policy.Hosts(j.call.Hosts); err != nil {
		return err
	}
	j.targets = j.policy.UnderGrants(j.call, j.policy.For(j.call, j.targets))
	j.budget = j.budgetFor(j.call.Large, len(j.targets))
	if j.Scope != nil {
		if err := j.narrow(j.Scope); err != nil {
			return err
		}
	}
	if request, proposes := j.call.Proposal(); proposes {
		if err := j.admitProposal(request); err != nil {
			return err
		}
	}
	// Each host has its own path rules, so the call goes on if any of them allows it.
	for _, target := range j.targets {
		if err = target.Call(j.call); err == nil {
			break
		}
	}
	return err
}

// limit refuses a flood, and otherwise queues for a slot.
func (e *Engine) limit(ctx context.Context, j *job) error {
	if !e.rate.Allow() {
		return policy.Refuse("limits.calls_per_minute", "more than %d calls a minute; wait a moment, or the operator can raise [limits] calls_per_minute", j.policy.Limits.CallsPerMinute)
	}
	select {
	case j.slots <- struct{}{}:
		return nil
	case <-ctx.Done():
		return policy.Refuse("limits.calls_at_once", "cancelled while waiting behind %d other calls", cap(j.slots))
	}
}

func (e *Engine) refuse(ctx context.Context, j *job, why error) Reply {
	j.refused = true
	_ = e.refusals.Wait(ctx) // a refusal is recorded even if its caller has left
	o := outcome{err: why, took: time.Since(j.start)}
	if len(j.targets) == 1 {
		o.target = j.targets[0]
	}
	e.finish(j, &o)
	if _, err := e.record(ctx, j, e.attempt(j, why), e.outcome(j, o)); err != nil {
		return e.unrecorded(j, "the call was refused", err)
	}
	reply := e.reply(j, []outcome{o})
	reply.Invalid = !errors.As(why, new(*policy.Refusal))
	return reply
}

// runAll runs the call on its hosts.
func (e *Engine) runAll(ctx context.Context, j *job) []outcome {
	if len(j.targets) == 0 {
		return []outcome{e.runService(ctx, j)}
	}
	if len(j.targets) == 1 {
		return []outcome{e.runOn(ctx, j, j.targets[0], nil)}
	}
	return e.fanOut(ctx, j)
}

func (e *Engine) unrecorded(j *job, consequence string, err error) Reply {
	o := outcome{err: status.Errorf(status.Failed, "the audit log cannot be written, so %s: %w", consequence, err)}
	e.finish(j, &o)
	return e.reply(j, []outcome{o})
}

func (e *Engine) reply(j *job, outcomes []outcome) Reply {
	reply := Reply{Answer: tool.Answer{Tool: render.Clip(Clean(j.Tool), 64)}, text: j.text(outcomes)}
	known := "(unknown)" // a caller's own words must not grow the statistics
	if j.call.Tool != nil {
		known = j.call.Tool.Name
	}
	for _, o := range outcomes {
		reply.Results = append(reply.Results, o.result)
		e.stats.add(known, o.result.Status, time.Since(j.start))
		e.options.Log.Debug("call", "tool", reply.Tool, "host", o.result.Host, "status", o.result.Status, "took", o.took, "error", o.result.Error)
	}
	return reply
}

// panicked keeps a fault in one tool from ending the server.
func panicked(name string, cause any) error {
	return fmt.Errorf("%s failed on a fault in Auscult: %v; please report it", name, cause)
}
