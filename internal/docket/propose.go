package docket

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/proposal"
	"github.com/auscult/auscult/internal/tool"
	"github.com/auscult/auscult/internal/wire"
)

// Draft is a call of a proposing tool, which the pipeline has admitted and is running.
type Draft struct {
	Target              *policy.Target
	Client, Title, Tool string
	Args                []tool.Field
	// Preview takes the first step, as that call's own work.
	Preview func(wire.Step) (change.Preview, error)
	// Review blocks the proposal by its error.
	Review func(change.Preview) (*change.Verdict, error)
}

// Propose stores a draft that its host has previewed. One that the reviewer blocks is stored too, for the operator to read.
func (k Docket) Propose(ctx context.Context, d Draft) (_ *tool.Proposal, err error) {
	rules := d.Target.Changes
	p := proposal.Proposal{
		ID: change.NewID(), Owner: k.User, Client: d.Client, Host: d.Target.Name, Created: time.Now(),
		Title: d.Title, Tool: d.Tool, Outcome: change.Outcome{State: change.Pending},
		Args: slices.DeleteFunc(slices.Clone(d.Args), func(f tool.Field) bool { return f.Name == tool.HostArg }),
	}
	if err := k.Store.Room(ctx, p.Owner, rules.PerHour); err != nil {
		return nil, err
	}
	step := wire.Step{Op: wire.Propose, ID: p.ID, Owner: p.Owner, Nameless: k.Pipeline.Policy().Nameless(), OtherApprover: rules.OtherApprover}
	if p.Preview, err = d.Preview(step); err != nil {
		return nil, err
	}
	var blocked error
	if p.Verdict, blocked = d.Review(p.Preview); blocked != nil {
		p.State = change.Blocked
		k.withdraw(ctx, p)
	}
	if err := errors.Join(blocked, k.Store.Add(ctx, p, rules.PerHour)); err != nil {
		return nil, err
	}
	return &tool.Proposal{ID: p.ID, Title: p.Title, State: p.State, Preview: p.Preview, Expires: p.Created.Add(change.Lifetime)}, nil
}
