package engine

import (
	"cmp"
	"context"

	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/proposal"
	"github.com/auscult/auscult/internal/tool"
)

// Changes implements tool.Service.
func (s service) Changes(ctx context.Context, id change.ID) (entries []tool.ChangeEntry, err error) {
	own, err := s.ownProposals(ctx, id)
	for _, p := range own {
		if p.Unsettled() {
			if p, err = s.e.settle(ctx, s.caller, p.ID, false); err != nil {
				return nil, err
			}
		}
		entry := tool.ChangeEntry{
			ID: p.ID, Host: p.Host, Title: p.Title, State: p.State, Created: p.Created, Approver: p.Approver, Detail: p.Detail, Recheck: p.Recheck,
		}
		// A script's output is text of the model's own choosing, from beyond every path rule.
		if request, err := s.e.Request(p); id != "" && err == nil && request.Kind != change.Script && p.Detail != "" {
			entry.Output = p.Output
		}
		entries = append(entries, entry)
	}
	return entries, err
}

func (s service) ownProposals(ctx context.Context, id change.ID) ([]proposal.Proposal, error) {
	own := func(p proposal.Proposal) bool {
		_, unreachable := s.policy.Hosts(p.Host)
		return unreachable == nil && p.Owner == s.e.user()
	}
	if id == "" {
		const most = 500
		return s.e.proposals.List(ctx, proposal.Filter{Owner: s.e.user(), Keep: own, Limit: most})
	}
	p, err := s.e.proposals.Get(ctx, id)
	if err != nil || !own(p) {
		return nil, cmp.Or(err, proposal.NotFound(id))
	}
	return []proposal.Proposal{p}, nil
}
