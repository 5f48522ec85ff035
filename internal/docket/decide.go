package docket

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
func (k Docket) Show(ctx context.Context, id change.ID, undo bool) (Showing, error) {
	defer k.Pipeline.Hold()()
	return k.show(ctx, id, undo)
}

func (k Docket) show(ctx context.Context, id change.ID, undo bool) (s Showing, err error) {
	if s.Proposal, err = k.find(ctx, id); err != nil {
		return s, err
	}
	if err := decidable(s.Proposal, undo); err != nil {
		return s, err
	}
	if s.Request, err = k.Request(s.Proposal); err != nil {
		return s, err
	}
	report, gaps, err := k.step(ctx, s.Proposal, wire.Step{Op: wire.Show, Undo: undo})
	if err != nil {
		return s, err
	}
	s.Machine, s.Preview, s.Gaps = report.Machine, report.Preview, gaps
	s.step = wire.Step{Op: wire.Apply, ID: id, Undo: undo, Pin: report.Pin, OtherApprover: k.Pipeline.OtherApprover()}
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
func (k Docket) decide(ctx context.Context, name string, id change.ID, do func() (proposal.Proposal, error)) (p proposal.Proposal, err error) {
	known, _ := k.Store.Get(ctx, id) // do says what is wrong, on the record
	err = k.Pipeline.Act(ctx, name, known.Host, []tool.Field{{Name: "id", Value: string(id)}}, func() (string, error) {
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
func (k Docket) Approve(ctx context.Context, d Decision, signer approval.Signer) (proposal.Proposal, error) {
	name, done := "approve", change.Applied
	if d.Undo {
		name, done = "undo", change.Undone
	}
	return k.decide(ctx, name, d.ID, func() (proposal.Proposal, error) {
		s, err := k.show(ctx, d.ID, d.Undo)
		if err == nil {
			err = k.MayApprove(s)
		}
		if err == nil && s.Decision != d {
			err = policy.Refuse("changed", "the proposal or its target is no longer as it was shown; look at it again")
		}
		if err != nil {
			return s.Proposal, err
		}
		p, err := k.send(ctx, s, signer)
		if err == nil && p.State != done {
			err = status.Errorf(status.Failed, "the state of %s is %q: %s", p.ID, p.State, p.Detail)
		}
		return p, err
	})
}

// MayApprove says why the caller could not approve what is shown.
func (k Docket) MayApprove(s Showing) error {
	switch err := k.Pipeline.Policy().MayApprove(s.Proposal.Host); {
	case err != nil:
		return err
	case s.step.OtherApprover && k.Team && strings.EqualFold(s.Proposal.Owner, k.User):
		return policy.Refuse("change.other_approver", "you proposed this, so another person must approve it")
	}
	return nil
}

// send notes that an approval is leaving before it leaves, so that a crash of ours cannot make it look unsent.
func (k Docket) send(ctx context.Context, s Showing, signer approval.Signer) (p proposal.Proposal, err error) {
	before := k.checkup(ctx, s.Proposal.Host, s.Request)
	statement := s.step.Subject(s.Machine, s.Request).Until(time.Now().Add(change.ApprovalLife))
	if s.step.Approval, err = signer.Sign(ctx, statement); err != nil {
		return s.Proposal, err
	}
	p, err = k.Store.Update(ctx, s.ID, func(p *proposal.Proposal) error {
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
	report, _, failure := k.step(ctx, s.Proposal, s.step)
	if status.Of(failure) == status.Denied {
		report.Outcome = s.Proposal.Outcome
		report.Detail = "an approval was refused: " + failure.Error()
		p, err = k.note(ctx, p, report.Outcome, nil)
		return p, errors.Join(failure, err)
	}
	if p, err = k.note(ctx, p, report.Outcome, failure); err != nil {
		return p, err
	}
	// The host holds each answer while the change runs. The pace is for one that does not.
	for pace := rate.NewLimiter(1, 1); pace.Wait(ctx) == nil; {
		if p, err = k.settle(ctx, s.ID, true); err != nil || !p.State.Running() {
			break
		}
	}
	if err == nil && p.State == s.Proposal.State {
		err = failure
	}
	return p, err
}

// Reject ends a pending proposal. Its owner may too.
func (k Docket) Reject(ctx context.Context, id change.ID) (proposal.Proposal, error) {
	return k.decide(ctx, "reject", id, func() (proposal.Proposal, error) {
		p, err := k.find(ctx, id)
		if err != nil {
			return p, err
		}
		if p, err = k.Store.Update(ctx, id, func(p *proposal.Proposal) error {
			err := decidable(*p, false)
			p.Outcome = change.Outcome{State: change.Rejected, Detail: "by " + k.Who, Ended: time.Now()}
			return err
		}); err != nil {
			return proposal.Proposal{}, err
		}
		k.withdraw(ctx, p)
		return p, nil
	})
}
