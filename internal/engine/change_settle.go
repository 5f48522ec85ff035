package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/proposal"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
	"github.com/auscult/auscult/internal/wire"
)

// step takes one step of a proposal through the pipeline, to its host.
func (e *Engine) step(ctx context.Context, caller Caller, p proposal.Proposal, step wire.Step) (change.Report, []tool.Gap, error) {
	step.ID = p.ID
	args := append(slices.Clip(p.Args), tool.Field{Name: tool.HostArg, Value: p.Host})
	r := e.within(ctx, Request{Caller: caller, Tool: p.Tool, Args: args, Step: &step}).Results[0]
	report, answered := r.Data.(*change.Report)
	switch {
	case !answered:
		return change.Report{}, nil, status.Errorf(r.Status, "%s", r.Error)
	case !slices.Contains(change.States(), report.State):
		return change.Report{}, nil, errors.New("the host's answer has no state that this Auscult knows")
	}
	return *report, r.Gaps, nil
}

// withdraw tells the host of a no, so that an altered store cannot revive the proposal. A host that is down must not stop a no.
func (e *Engine) withdraw(ctx context.Context, caller Caller, p proposal.Proposal) {
	_, _, _ = e.step(ctx, caller, p, wire.Step{Op: wire.Reject})
}

// abandoned is how long an approval may be under way before its sender is taken for dead.
const abandoned = 2 * stepTimeout

// settle asks the host what became of an approval, and then makes the recheck. A host that cannot be asked
// makes the state unknown; the error is the store's.
func (e *Engine) settle(ctx context.Context, caller Caller, id change.ID, wait bool) (proposal.Proposal, error) {
	p, err := e.proposals.Get(context.WithoutCancel(ctx), id)
	if err == nil && p.Sent != nil {
		step := wire.Step{Op: wire.Status, Wait: wait}
		if p.State == change.Unknown || time.Since(p.Sent.At) > abandoned {
			step.Void = p.Sent.Nonce
		}
		report, _, failure := e.step(ctx, caller, p, step)
		if failure == nil && report.Nonce != p.Sent.Nonce && !report.State.Running() {
			if step.Void == "" {
				return p, nil // it may still be on its way
			}
			report.Detail = "an approval did not take effect, and is void; it can be given again"
		}
		p, err = e.note(ctx, p, report.Outcome, failure)
	}
	if err != nil || p.Sent != nil || p.Before == nil {
		return p, err
	}
	return e.recheck(ctx, caller, p)
}

// note keeps what the host said of the approval that was sent, unless another process has moved on from it.
func (e *Engine) note(ctx context.Context, was proposal.Proposal, said change.Outcome, failure error) (proposal.Proposal, error) {
	return e.proposals.Update(context.WithoutCancel(ctx), was.ID, func(p *proposal.Proposal) error {
		switch {
		case p.Sent == nil || p.Sent.Nonce != was.Sent.Nonce:
		case failure != nil:
			p.State, p.Detail = change.Unknown, "the host has not said how it ended ("+failure.Error()+"); asking again settles it"
		case said.State.Running():
			p.Outcome = said
			p.Detail = "it is still running on the host"
		default:
			if said.Nonce != p.Sent.Nonce { // nothing ran
				p.Before = nil
			}
			p.Outcome, p.Sent = said, nil
		}
		return nil
	})
}

// recheck compares a fresh diagnosis with the one from before the change.
func (e *Engine) recheck(ctx context.Context, caller Caller, p proposal.Proposal) (proposal.Proposal, error) {
	request, err := e.Request(p)
	if err != nil {
		return p, err
	}
	// A service that dies at once has still been started, and a process takes a moment to heed a signal.
	const grace = time.Second
	if request.Kind != change.Write && request.Kind != change.Edit {
		select {
		case <-time.After(min(grace, time.Until(p.Ended.Add(grace)))):
		case <-ctx.Done():
		}
	}
	after := e.checkup(ctx, caller, p.Host, request)
	if ctx.Err() != nil {
		return p, nil // whoever asks next makes it
	}
	return e.proposals.Update(ctx, p.ID, func(p *proposal.Proposal) error {
		if p.Before != nil && p.Sent == nil {
			p.Recheck, p.Before = new(change.Compare(*p.Before, after)), nil
		}
		return nil
	})
}

// checkup diagnoses a host, with an eye on the unit if the request is about one.
func (e *Engine) checkup(ctx context.Context, caller Caller, host string, r change.Request) change.Checkup {
	args := []tool.Field{{Name: tool.HostArg, Value: host}}
	if r.Kind == change.Unit {
		args = append(args, tool.Field{Name: "unit", Value: r.Target})
	}
	result := e.within(ctx, Request{Caller: caller, Tool: "diagnose", Args: args}).Results[0]
	if d, ok := result.Data.(tool.Diagnosed); ok {
		return d.Checkup()
	}
	return change.Checkup{Failure: cmp.Or(result.Error, "diagnose gave no findings")}
}
