package web

import (
	"fmt"

	"github.com/auscult/auscult/internal/approval"
	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/docket"
	"github.com/auscult/auscult/internal/proposal"
)

const proposalsOnPage = 100

func (c *Console) approvalRoutes() []route {
	return []route{
		{"GET /approvals", member, func(v *visit) error { return v.listProposals(true) }},
		{"GET /approvals/rows", member, func(v *visit) error { return v.listProposals(false) }},
		{"GET /approvals/pending", member, c.countPending},
		{"GET /approvals/{id}", member, c.proposalPage},
		{"POST /approvals/{id}/settle", member, c.settleProposal},
		{"POST /approvals/{id}/show", member, c.showProposal},
		{"POST /approvals/{id}/approve", member, c.approve},
		{"POST /approvals/{id}/reject", member, c.reject},
	}
}

// proposed is a proposal, as the templates show it.
type proposed struct{ proposal.Proposal }

// Class is the colour of its state.
func (p proposed) Class() state {
	return map[change.State]state{
		change.Pending: warning, change.Applied: healthy, change.Failed: critical, change.Blocked: critical, change.Unknown: unseen,
	}[p.State]
}

func (v *visit) docket() docket.Docket { return v.engine.Docket(v.caller) }

func (v *visit) pending() ([]proposal.Proposal, error) {
	return v.docket().Proposals(v.ctx, proposal.Filter{State: change.Pending, Limit: proposalsOnPage})
}

func (c *Console) countPending(v *visit) error {
	pending, err := v.pending()
	if err != nil {
		return err
	}
	return v.fragment("approvals-pending", len(pending))
}

func (v *visit) listProposals(whole bool) error {
	var lists struct {
		Pending, Past []proposed
		Cut           bool
	}
	pending, err := v.pending()
	if err != nil {
		return err
	}
	past, err := v.docket().Proposals(v.ctx, proposal.Filter{Limit: proposalsOnPage, Keep: func(p proposal.Proposal) bool { return p.State != change.Pending }})
	if err != nil {
		return err
	}
	for _, p := range pending {
		lists.Pending = append(lists.Pending, proposed{p})
	}
	for _, p := range past {
		lists.Past = append(lists.Past, proposed{p})
	}
	if lists.Cut = len(pending) == proposalsOnPage; whole {
		return v.page("approvals", "Approvals", lists)
	}
	return v.fragment("approvals-rows", lists)
}

func (v *visit) proposalID() (id change.ID, err error) {
	if id.UnmarshalText([]byte(v.r.PathValue("id"))) != nil {
		return "", proposal.NotFound(change.ID(v.r.PathValue("id")))
	}
	return id, nil
}

// exact is a request as it will be signed, with nothing in it that the eye could miss.
type exact struct {
	Title  string
	Blocks []change.Block
}

func exactOf(r change.Request) exact { return exact{change.Visible(r.Title()), r.Blocks()} }

// proposalPage shows what is stored. What a person decides on comes from the host, in showProposal.
func (c *Console) proposalPage(v *visit) error {
	id, err := v.proposalID()
	if err != nil {
		return err
	}
	p, err := v.docket().StoredProposal(v.ctx, id)
	if err != nil {
		return err
	}
	request, err := v.docket().Request(p)
	if err != nil {
		return err
	}
	mayApprove := v.engine.Policy().MayApprove(p.Host) == nil
	if !mayApprove {
		p.Verdict = nil // it is for the approver, and would teach the requester what gets through
		if request.Kind == change.Script {
			p.Output = nil // the requester chose what it prints, from beyond every path rule
		}
	}
	return v.page("proposal", "Proposal "+string(id), struct {
		proposed
		Exact      exact
		MayApprove bool
	}{proposed{p}, exactOf(request), mayApprove})
}

func (c *Console) settleProposal(v *visit) error {
	id, err := v.proposalID()
	if err != nil {
		return err
	}
	p, err := v.docket().Proposal(v.ctx, id)
	switch {
	case err != nil:
		return err
	case p.Unsettled():
		return v.fragment("proposal-unsettled", proposed{p})
	}
	return v.goTo("/approvals/"+string(id), "")
}

func (c *Console) showProposal(v *visit) error {
	id, err := v.proposalID()
	if err != nil {
		return err
	}
	showing, err := v.docket().Show(v.ctx, id, v.field("undo") != "")
	if err != nil {
		return err
	}
	key, err := c.Accounts.Key(v.ctx, v.caller.User)
	if err != nil {
		return err
	}
	view := struct {
		docket.Showing
		Exact   exact
		Proof   proof
		HasKey  bool
		Refusal string
	}{Showing: showing, Exact: exactOf(showing.Request), Proof: v.proof("/approvals/" + string(id)), HasKey: key != nil}
	if err := v.docket().MayApprove(showing); err != nil {
		view.Refusal = sentence(err.Error())
	}
	return v.fragment("proposal-showing", view)
}

// approve also undoes. The key is open only within this request.
func (c *Console) approve(v *visit) error {
	id, err := v.proposalID()
	if err != nil {
		return err
	}
	var signer approval.Signer
	if err = v.prove(); err == nil {
		signer, err = c.Accounts.Unlock(v.ctx, v.guess("passphrase"))
	}
	if err != nil {
		c.server.LoginFailed(v.r, Door, v.caller.User, fmt.Errorf("to sign for %s: %w", id, err))
		return err
	}
	d := docket.Decision{ID: id, Undo: v.field("undo") != "", Seal: v.field("seal")}
	p, err := v.docket().Approve(v.ctx, d, signer)
	// If the proposal has moved on, its page says how, even where that is a failure.
	if unmoved := p.State == "" || p.State == change.Pending || d.Undo && p.State == change.Applied; err != nil && unmoved {
		return err
	} else if err != nil {
		return v.goTo("/approvals/"+string(id), "This did not go through: "+err.Error())
	}
	return v.goTo("/approvals/"+string(id), "")
}

func (c *Console) reject(v *visit) error {
	id, err := v.proposalID()
	if err == nil {
		_, err = v.docket().Reject(v.ctx, id)
	}
	if err != nil {
		return err
	}
	return v.goTo("/approvals/"+string(id), "")
}
