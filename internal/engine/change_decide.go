package engine

import (
	"context"
	"errors"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/auscult/auscult/internal/approval"
	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/proposal"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
	"github.com/auscult/auscult/internal/wire"
)

// The methods in this file are a person's. No tool reaches them.

// Proposals lists those that the caller made or may approve, newest first. It asks no host, so one that is
// Unsettled may have moved on.
func (e *Engine) Proposals(ctx context.Context, f proposal.Filter) ([]proposal.Proposal, error) {
	rules, keep := e.Policy(), f.Keep
	f.Keep = func(p proposal.Proposal) bool { return e.concerns(rules, p) && (keep == nil || keep(p)) }
	return e.proposals.List(ctx, f)
}

// concerns leaves out a change to a file that the caller is denied, since its preview shows the file's text.
func (e *Engine) concerns(rules *policy.Policy, p proposal.Proposal) bool {
	if p.Owner != e.user() && rules.MayApprove(p.Host) != nil {
		return false
	}
	call, err := e.proposedCall(p)
	if err != nil {
		return true // nothing can be done with it, and the caller is told why
	}
	r, _ := call.Proposal()
	return r.Kind != change.Write && r.Kind != change.Edit || !rules.DeniesPath(call.Tool, p.Host, r.Target)
}

// Proposal gives one proposal, and asks its host first if it is Unsettled.
func (e *Engine) Proposal(ctx context.Context, caller Caller, id change.ID) (proposal.Proposal, error) {
	e.calls.RLock()
	defer e.calls.RUnlock()
	return e.find(ctx, caller, id)
}

// StoredProposal is Proposal without asking the host.
func (e *Engine) StoredProposal(ctx context.Context, id change.ID) (proposal.Proposal, error) {
	p, err := e.proposals.Get(ctx, id)
	if err == nil && !e.concerns(e.Policy(), p) {
		return proposal.Proposal{}, proposal.NotFound(id)
	}
	return p, err
}

func (e *Engine) find(ctx context.Context, caller Caller, id change.ID) (proposal.Proposal, error) {
	p, err := e.StoredProposal(ctx, id)
	if err == nil && p.Unsettled() {
		return e.settle(ctx, caller, id, false)
	}
	return p, err
}

// Request gives exactly what a proposal asks, without asking its host.
func (e *Engine) Request(p proposal.Proposal) (change.Request, error) {
	call, err := e.proposedCall(p)
	if err != nil {
		return change.Request{}, err
	}
	request, _ := call.Proposal()
	return request, nil
}

func (e *Engine) proposedCall(p proposal.Proposal) (tool.Call, error) {
	if t := e.proposingTool(p.Tool); t != nil {
		return t.Decode(p.Args, 0)
	}
	return tool.Call{}, errors.New("this Auscult does not know the proposal's tool; upgrade it")
}

// Decision names what a person decides on.
type Decision struct {
	ID change.ID
	// Undo makes it about taking back a change that was applied.
	Undo bool
	// Seal is the Showing's, which ties an approval to what the person saw.
	Seal string
}

// Showing is what a person must see before they approve. Only the proposal's owner, time and verdict come from the
// store unchecked: the host has confirmed the request, and has just computed the preview from it.
type Showing struct {
	Decision
	Proposal proposal.Proposal
	// Request is not redacted. Show its Title through change.Visible, and its Blocks.
	Request change.Request
	Machine string
	Preview change.Preview
	// Gaps say what was cut from the preview.
	Gaps []tool.Gap

	step wire.Step
}

// Show asks the host what approving, or undoing, would do now. It fails if that can no longer be done.
func (e *Engine) Show(ctx context.Context, caller Caller, id change.ID, undo bool) (Showing, error) {
	e.calls.RLock()
	defer e.calls.RUnlock()
	return e.show(ctx, caller, id, undo)
}

func (e *Engine) show(ctx context.Context, caller Caller, id change.ID, undo bool) (s Showing, err error) {
	if s.Proposal, err = e.find(ctx, caller, id); err != nil {
		return s, err
	}
	if err := decidable(s.Proposal, undo); err != nil {
		return s, err
	}
	if s.Request, err = e.Request(s.Proposal); err != nil {
		return s, err
	}
	report, gaps, err := e.step(ctx, caller, s.Proposal, wire.Step{Op: wire.Show, Undo: undo})
	if err != nil {
		return s, err
	}
	s.Machine, s.Preview, s.Gaps = report.Machine, report.Preview, gaps
	s.step = wire.Step{Op: wire.Apply, ID: id, Undo: undo, Pin: report.Pin, OtherApprover: e.current().config.Change.OtherApprover}
	subject := s.step.Subject(s.Machine, s.Request)
	s.Decision = Decision{id, undo, change.Sum(s.Proposal.Host, string(subject.Purpose), subject.Host, subject.Request)}
	return s, nil
}

func decidable(p proposal.Proposal, undo bool) error {
	switch {
	case undo && p.State != change.Applied:
		return policy.Refuse("once", "the state of %s is %q, and only an applied change can be undone", p.ID, p.State)
	case !undo && p.State != change.Pending:
		return policy.Refuse("once", "the state of %s is %q, and only a pending proposal can be decided", p.ID, p.State)
	}
	return nil
}

// decide records a person's decision on a proposal, and what came of it.
func (e *Engine) decide(ctx context.Context, caller Caller, name string, id change.ID, do func() (proposal.Proposal, error)) (p proposal.Proposal, err error) {
	known, _ := e.proposals.Get(ctx, id) // do says what is wrong, on the record
	action := Action{Caller: caller, Name: name, Host: known.Host, Args: []tool.Field{{Name: "id", Value: string(id)}}}
	err = e.Act(ctx, action, func() (string, error) {
		if p, err = do(); err != nil {
			return "", err
		}
		summary := string(p.State) + ": " + p.Title + ", proposed by " + p.Owner
		if p.Approver != "" {
			summary += ", approved by " + p.Approver
		}
		if p.Recheck != nil {
			summary += "; " + p.Recheck.String()
		}
		return summary, nil
	})
	return p, err
}

// Approve signs what was shown, has the host apply or undo it, waits for the end, and checks the host again.
// Its error is nil only if that was done; the proposal says where things stand either way. If ctx ends
// first, the change goes on, and Proposal tells the outcome later.
func (e *Engine) Approve(ctx context.Context, caller Caller, d Decision, signer approval.Signer) (proposal.Proposal, error) {
	name, done := "approve", change.Applied
	if d.Undo {
		name, done = "undo", change.Undone
	}
	return e.decide(ctx, caller, name, d.ID, func() (proposal.Proposal, error) {
		s, err := e.show(ctx, caller, d.ID, d.Undo)
		if err == nil {
			err = e.MayApprove(s)
		}
		if err == nil && s.Decision != d {
			err = policy.Refuse("changed", "the proposal or its target is no longer as it was shown; look at it again")
		}
		if err != nil {
			return s.Proposal, err
		}
		p, err := e.send(ctx, caller, s, signer)
		if err == nil && p.State != done {
			err = status.Errorf(status.Failed, "the state of %s is %q: %s", p.ID, p.State, p.Detail)
		}
		return p, err
	})
}

// MayApprove says why the caller could not approve what is shown.
func (e *Engine) MayApprove(s Showing) error {
	switch err := e.Policy().MayApprove(s.Proposal.Host); {
	case err != nil:
		return err
	case s.step.OtherApprover && e.options.Flags.Identity != nil && strings.EqualFold(s.Proposal.Owner, e.user()):
		return policy.Refuse("change.other_approver", "you proposed this, so another person must approve it")
	}
	return nil
}

// send notes that an approval is leaving before it leaves, so that a crash of ours cannot make it look unsent.
func (e *Engine) send(ctx context.Context, caller Caller, s Showing, signer approval.Signer) (p proposal.Proposal, err error) {
	before := e.checkup(ctx, caller, s.Proposal.Host, s.Request)
	statement := s.step.Subject(s.Machine, s.Request).Until(time.Now().Add(change.ApprovalLife))
	if s.step.Approval, err = signer.Sign(ctx, statement); err != nil {
		return s.Proposal, err
	}
	p, err = e.proposals.Update(ctx, s.ID, func(p *proposal.Proposal) error {
		if err := decidable(*p, s.Undo); err != nil {
			return err
		}
		p.Sent, p.Before, p.Detail = &proposal.Sent{Nonce: statement.Nonce, At: time.Now(), Undo: s.Undo}, &before, ""
		if p.State = change.Applying; s.Undo {
			p.State = change.Undoing
		}
		return nil
	})
	if err != nil {
		return s.Proposal, err
	}
	// The request is the one that was shown, whatever the store holds by now.
	report, _, failure := e.step(ctx, caller, s.Proposal, s.step)
	if status.Of(failure) == status.Denied {
		report.Outcome = s.Proposal.Outcome
		report.Detail = "an approval was refused: " + failure.Error()
		p, err = e.note(ctx, p, report.Outcome, nil)
		return p, errors.Join(failure, err)
	}
	if p, err = e.note(ctx, p, report.Outcome, failure); err != nil {
		return p, err
	}
	// The host holds each answer while the change runs. The pace is for one that does not.
	for pace := rate.NewLimiter(1, 1); pace.Wait(ctx) == nil; {
		if p, err = e.settle(ctx, caller, s.ID, true); err != nil || !p.State.Running() {
			break
		}
	}
	if err == nil && p.State == s.Proposal.State {
		err = failure
	}
	return p, err
}

// Reject ends a pending proposal. Its owner may too.
func (e *Engine) Reject(ctx context.Context, caller Caller, id change.ID) (proposal.Proposal, error) {
	return e.decide(ctx, caller, "reject", id, func() (proposal.Proposal, error) {
		p, err := e.find(ctx, caller, id)
		if err != nil {
			return p, err
		}
		if p, err = e.proposals.Update(ctx, id, func(p *proposal.Proposal) error {
			err := decidable(*p, false)
			p.Outcome = change.Outcome{State: change.Rejected, Detail: "by " + e.who(caller), Ended: time.Now()}
			return err
		}); err != nil {
			return proposal.Proposal{}, err
		}
		e.withdraw(ctx, caller, p)
		return p, nil
	})
}
