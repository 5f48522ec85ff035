package docket

import (
	"cmp"
	"context"

	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/proposal"
	"github.com/auscult/auscult/internal/tool"
)

// Changes gives one of the caller's own proposals or, without an id, the latest, with no more than a model may read.
func (k Docket) Changes(ctx context.Context, id change.ID) (entries []tool.ChangeEntry, err error) {
	own, err := k.ownProposals(ctx, id)
	for _, p := range own {
		if p.Unsettled() {
			if p, err = k.settle(ctx, p.ID, false); err != nil {
				return nil, err
			}
		}
		entry := tool.ChangeEntry{
			ID: p.ID, Host: p.Host, Title: p.Title, State: p.State, Created: p.Created, Approver: p.Approver, Detail: p.Detail, Recheck: p.Recheck,
		}
		// A script's output is text of the model's own choosing, from beyond every path rule.
		if request, err := k.Request(p); id != "" && err == nil && request.Kind != change.Script && p.Detail != "" {
			entry.Output = p.Output
		}
		entries = append(entries, entry)
	}
	return entries, err
}

func (k Docket) ownProposals(ctx context.Context, id change.ID) ([]proposal.Proposal, error) {
	rules := k.Pipeline.Policy()
	own := func(p proposal.Proposal) bool {
		_, unreachable := rules.Hosts(p.Host)
		return unreachable == nil && p.Owner == k.User
	}
	if id == "" {
		const most = 500
		return k.Store.List(ctx, proposal.Filter{Owner: k.User, Keep: own, Limit: most})
	}
	p, err := k.Store.Get(ctx, id)
	if err != nil || !own(p) {
		return nil, cmp.Or(err, proposal.NotFound(id))
	}
	return []proposal.Proposal{p}, nil
}
