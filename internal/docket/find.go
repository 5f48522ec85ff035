package docket

import (
	"context"
	"errors"

	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/proposal"
	"github.com/auscult/auscult/internal/tool"
)

// Proposals lists those that the caller made or may approve, newest first. It asks no host, so one that is
// Unsettled may have moved on.
func (k Docket) Proposals(ctx context.Context, f proposal.Filter) ([]proposal.Proposal, error) {
	rules, keep := k.Pipeline.Policy(), f.Keep
	f.Keep = func(p proposal.Proposal) bool { return k.concerns(rules, p) && (keep == nil || keep(p)) }
	return k.Store.List(ctx, f)
}

// concerns leaves out a change to a file that the caller is denied, since its preview shows the file's text.
func (k Docket) concerns(rules *policy.Policy, p proposal.Proposal) bool {
	if p.Owner != k.User && rules.MayApprove(p.Host) != nil {
		return false
	}
	call, err := k.proposedCall(p)
	if err != nil {
		return true // nothing can be done with it, and the caller is told why
	}
	r, _ := call.Proposal()
	return r.Kind != change.Write && r.Kind != change.Edit || !rules.DeniesPath(call.Tool, p.Host, r.Target)
}

// Proposal gives one proposal, and asks its host first if it is Unsettled.
func (k Docket) Proposal(ctx context.Context, id change.ID) (proposal.Proposal, error) {
	defer k.Pipeline.Hold()()
	return k.find(ctx, id)
}

// StoredProposal is Proposal without asking the host.
func (k Docket) StoredProposal(ctx context.Context, id change.ID) (proposal.Proposal, error) {
	p, err := k.Store.Get(ctx, id)
	if err == nil && !k.concerns(k.Pipeline.Policy(), p) {
		return proposal.Proposal{}, proposal.NotFound(id)
	}
	return p, err
}

func (k Docket) find(ctx context.Context, id change.ID) (proposal.Proposal, error) {
	p, err := k.StoredProposal(ctx, id)
	if err == nil && p.Unsettled() {
		return k.settle(ctx, id, false)
	}
	return p, err
}

// Request gives exactly what a proposal asks, without asking its host.
func (k Docket) Request(p proposal.Proposal) (change.Request, error) {
	call, err := k.proposedCall(p)
	if err != nil {
		return change.Request{}, err
	}
	request, _ := call.Proposal()
	return request, nil
}

func (k Docket) proposedCall(p proposal.Proposal) (tool.Call, error) {
	if t := k.Pipeline.ProposingTool(p.Tool); t != nil {
		return t.Decode(p.Args, 0)
	}
	return tool.Call{}, errors.New("this Auscult does not know the proposal's tool; upgrade it")
}
