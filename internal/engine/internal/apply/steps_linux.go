package apply

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/approval"
	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/wire"
)

// maxApprovalLife is what a client gives an approval, with room for clocks that differ.
const maxApprovalLife = 3 * change.ApprovalLife

// Take takes one step. It refuses with a *policy.Refusal only if it has changed nothing.
func (s Site) Take(ctx context.Context, step wire.Step, request change.Request) (change.Report, error) {
	if step.Op == wire.Propose {
		return s.propose(ctx, step, request)
	}
	report, err := s.withRecord(ctx, step.ID, request, func(r *record) (change.Report, error) {
		switch step.Op {
		case wire.Show:
			return s.show(ctx, step, request, r)
		case wire.Apply:
			return s.apply(ctx, step, request, r)
		case wire.Reject:
			return r.reject()
		case wire.Status:
			return r.void(step.Void)
		default:
			return change.Report{}, fmt.Errorf("no step %.16q", step.Op)
		}
	})
	if err != nil || !report.State.Running() || step.Op != wire.Apply && !step.Wait {
		return report, err
	}
	s.await(ctx, step.ID)
	report, err = s.withRecord(ctx, step.ID, request, func(r *record) (change.Report, error) { return r.report(), nil })
	return report, unsure(err)
}

func (s Site) withRecord(ctx context.Context, id change.ID, request change.Request, use func(*record) (change.Report, error)) (change.Report, error) {
	lock, err := s.lock(ctx)
	if err != nil {
		return change.Report{}, err
	}
	defer lock.Close()
	r, err := s.load(id)
	if err != nil {
		return change.Report{}, err
	}
	if r.Digest != request.Digest(id, "") {
		return change.Report{}, policy.Refuse("altered", "the request is not the one that was proposed as %s", id)
	}
	if err := r.settle(request, nil); err != nil {
		return change.Report{}, err
	}
	return use(r)
}

func (s Site) propose(ctx context.Context, step wire.Step, request change.Request) (change.Report, error) {
	if step.Nameless && (s.Rules.OtherApprover || step.OtherApprover) {
		return change.Report{}, errNameless()
	}
	p, err := s.plan(ctx, request, nil)
	if err != nil {
		return change.Report{}, err
	}
	defer p.close()
	r := &record{
		Version: ledgerVersion, Digest: request.Digest(step.ID, ""), Pin: p.pin, Created: time.Now(), Caller: s.Caller, Owner: step.Owner,
		Nameless: step.Nameless, OtherApprover: step.OtherApprover, Outcome: change.Outcome{State: change.Pending},
	}
	return r.previewed(p), s.create(ctx, step.ID, r)
}

func (r *record) report() change.Report { return change.Report{Outcome: r.Outcome, Machine: machine()} }

func (r *record) previewed(p *plan) change.Report {
	report := r.report()
	report.Pin, report.Preview = p.pin, p.Preview
	return report
}

// machine tells apart hosts of one name, without giving away the machine id.
func machine() string {
	// Without either, the ledger still ties a proposal to its host.
	name, _ := os.Hostname()
	id, _ := os.ReadFile("/etc/machine-id")
	return name + "/" + change.Sum("auscult machine", strings.TrimSpace(string(id)))[:12]
}

func (s Site) show(ctx context.Context, step wire.Step, request change.Request, r *record) (change.Report, error) {
	p, err := s.next(ctx, step, request, r)
	if err != nil {
		return change.Report{}, err
	}
	defer p.close()
	return r.previewed(p), nil
}

// next plans what may still be done about a proposal, on the host as it is now.
func (s Site) next(ctx context.Context, step wire.Step, request change.Request, r *record) (*plan, error) {
	switch state := r.Outcome.State; {
	case step.Undo && state != change.Applied:
		return nil, policy.Refuse("once", "%s is %s, and only an applied change can be undone", step.ID, state)
	case step.Undo && r.Back.None != "":
		return nil, policy.Refuse("no undo", "%s cannot be undone: %s", step.ID, r.Back.None)
	case step.Undo:
		return s.plan(ctx, request, r)
	case state != change.Pending:
		return nil, policy.Refuse("once", "%s is %s, so it cannot be approved; propose it again", step.ID, state)
	}
	p, err := s.plan(ctx, request, nil)
	if err == nil && p.pin != r.Pin {
		p.close()
		return nil, errChanged()
	}
	return p, err
}

func errChanged() error {
	return policy.Refuse("changed", "the target changed after the preview; propose it again")
}

func errNameless() error {
	return policy.Refuse("change.other_approver", "the requester's login has no verified address, so the approver could be the same person; "+
		"propose it from a login with the scope email, or the operator can set [server.oauth] user_claim")
}

func (s Site) apply(ctx context.Context, step wire.Step, request change.Request, r *record) (change.Report, error) {
	approved, err := s.spend(step, request, r)
	if err != nil {
		return change.Report{}, err
	}
	p, err := s.next(ctx, step, request, r)
	if err != nil {
		return change.Report{}, err
	}
	defer p.close()
	switch {
	case p.pin != step.Pin:
		return change.Report{}, errChanged()
	case p.exposes:
		return change.Report{}, policy.Refuse("redaction", "%w", change.ErrExposes)
	}
	if err := r.begin(p, step.Undo, approved); err != nil {
		return change.Report{}, policy.Refuse("ledger", "nothing was changed, because it could not be written down first: %w", err)
	}
	// From here on nothing heeds the context: a caller who leaves must not stop a change halfway.
	if p.do == nil {
		err = r.launch(p.commands)
	} else if err = p.do(); err == nil {
		r.end(true, "")
		return r.report(), unsure(r.save())
	}
	err = r.settle(request, err)
	return r.report(), unsure(err)
}

// unsure keeps an error that came after work began from reading as a refusal.
func unsure(err error) error {
	if err == nil {
		return nil
	}
	return errors.New("its outcome could not be written down: " + err.Error())
}

// spend checks an approval, and uses it up whatever comes of it.
func (s Site) spend(step wire.Step, request change.Request, r *record) (approved approval.Approval, err error) {
	list, err := s.Approvers()
	if err != nil {
		return approved, policy.Refuse("approvers", "%w", err)
	}
	approved, err = list.Verify(step.Approval, step.Subject(machine(), request), time.Now(), maxApprovalLife)
	switch other := s.Rules.OtherApprover || r.OtherApprover || step.OtherApprover; {
	case err != nil:
		return approved, policy.Refuse("approval", "%w", err)
	case slices.Contains(r.Nonces, approved.Nonce):
		return approved, policy.Refuse("replay", "this approval was used before, or was withdrawn")
	case other && r.Nameless:
		return approved, errNameless()
	case other && (strings.EqualFold(approved.Approver, r.Caller) || strings.EqualFold(approved.Approver, r.Owner)):
		return approved, policy.Refuse("change.other_approver", "%s proposed this, so another approver must sign it", approved.Approver)
	}
	r.Nonces = append(r.Nonces, approved.Nonce)
	if err := r.save(); err != nil {
		return approved, policy.Refuse("ledger", "nothing was changed, because the approval could not be written down: %w", err)
	}
	return approved, nil
}

func (r *record) reject() (change.Report, error) {
	if r.Outcome.State != change.Pending {
		return r.report(), nil
	}
	r.Outcome = change.Outcome{State: change.Rejected, Ended: time.Now()}
	return r.report(), r.save()
}

// void makes the state that is reported final, as far as one approval goes.
func (r *record) void(nonce string) (change.Report, error) {
	const mostNonces, longest = 256, 64
	switch {
	case nonce == "" || slices.Contains(r.Nonces, nonce):
		return r.report(), nil
	case len(r.Nonces) >= mostNonces || len(nonce) > longest:
		return change.Report{}, errors.New("no more approvals of this proposal can be withdrawn")
	}
	r.Nonces = append(r.Nonces, nonce)
	return r.report(), r.save()
}
