package docket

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
func (k Docket) step(ctx context.Context, p proposal.Proposal, step wire.Step) (change.Report, []tool.Gap, error) {
	step.ID = p.ID
	args := append(slices.Clip(p.Args), tool.Field{Name: tool.HostArg, Value: p.Host})
	r := k.Pipeline.Call(ctx, p.Tool, args, &step)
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
func (k Docket) withdraw(ctx context.Context, p proposal.Proposal) {
	_, _, _ = k.step(ctx, p, wire.Step{Op: wire.Reject})
}

// abandoned is how long an approval may be under way before its sender is taken for dead.
const abandoned = 2 * StepTimeout

// settle asks the host what became of an approval, and then makes the recheck. A host that cannot be asked
// makes the state unknown; the error is the store's.
func (k Docket) settle(ctx context.Context, id change.ID, wait bool) (proposal.Proposal, error) {
	p, err := k.Store.Get(context.WithoutCancel(ctx), id)
	if err == nil && p.Sent != nil {
		step := wire.Step{Op: wire.Status, Wait: wait}
		if p.State == change.Unknown || time.Since(p.Sent.At) > abandoned {
			step.Void = p.Sent.Nonce
		}
		report, _, failure := k.step(ctx, p, step)
		if failure == nil && report.Nonce != p.Sent.Nonce && !report.State.Running() {
			if step.Void == "" {
				return p, nil // it may still be on its way
			}
			report.Detail = "an approval did not take effect, and is void; it can be given again"
		}
		p, err = k.note(ctx, p, report.Outcome, failure)
	}
	if err != nil || p.Sent != nil || p.Before == nil {
		return p, err
	}
	return k.recheck(ctx, p)
}

// note keeps what the host said of the approval that was sent, unless another process has moved on from it.
func (k Docket) note(ctx context.Context, was proposal.Proposal, said change.Outcome, failure error) (proposal.Proposal, error) {
	return k.Store.Update(context.WithoutCancel(ctx), was.ID, func(p *proposal.Proposal) error {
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
func (k Docket) recheck(ctx context.Context, p proposal.Proposal) (proposal.Proposal, error) {
	request, err := k.Request(p)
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
	after := k.checkup(ctx, p.Host, request)
	if ctx.Err() != nil {
		return p, nil // whoever asks next makes it
	}
	return k.Store.Update(ctx, p.ID, func(p *proposal.Proposal) error {
		if p.Before != nil && p.Sent == nil {
			p.Recheck, p.Before = new(change.Compare(*p.Before, after)), nil
		}
		return nil
	})
}

// checkup diagnoses a host, with an eye on the unit if the request is about one.
func (k Docket) checkup(ctx context.Context, host string, r change.Request) change.Checkup {
	args := []tool.Field{{Name: tool.HostArg, Value: host}}
	if r.Kind == change.Unit {
		args = append(args, tool.Field{Name: "unit", Value: r.Target})
	}
	result := k.Pipeline.Call(ctx, "diagnose", args, nil)
	if d, ok := result.Data.(tool.Diagnosed); ok {
		return d.Checkup()
	}
	return change.Checkup{Failure: cmp.Or(result.Error, "diagnose gave no findings")}
}
