package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/docket"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/proposal"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

func atDesk() engine.Caller { return engine.Caller{Door: "cli"} }

func (s *desk) docket() docket.Docket { return s.engine.Docket(atDesk()) }

func (a *app) changeCommands() []*cobra.Command {
	var filter proposal.Filter
	list := &cobra.Command{
		Use: "changes [ID]", GroupID: otherGroup, Short: "List proposed changes, or show one.", Args: cobra.MaximumNArgs(1),
		Example: examples("changes", []string{"--state pending", "k3v7q2mzx4 # its request, outcome and recheck"}),
		RunE: a.administer(func(ctx context.Context, s *desk, _ []string) error {
			if s.cmd.Flags().NArg() == 0 {
				return s.listChanges(ctx, filter)
			}
			return s.withID(func(id change.ID) error { return s.describeChange(ctx, id) })
		}),
	}
	list.Flags().StringVar((*string)(&filter.State), "state", "", "Only those in this `STATE`, such as pending, applied or unknown.")
	list.Flags().IntVar(&filter.Limit, "limit", 50, "The latest `N`.")
	decide := func(name, short string, do func(context.Context, *desk, change.ID) error) *cobra.Command {
		return &cobra.Command{
			Use: name + " ID", GroupID: otherGroup, Short: short, Args: cobra.ExactArgs(1),
			RunE: a.administer(func(ctx context.Context, s *desk, _ []string) error {
				return s.withID(func(id change.ID) error { return do(ctx, s, id) })
			}),
		}
	}
	approve := decide("approve", "Show a proposal, ask, and apply it with your approver key.",
		func(ctx context.Context, s *desk, id change.ID) error { return s.approve(ctx, id, false) })
	undo := decide("undo", "Show how a change would be taken back, ask, and do it with your approver key.",
		func(ctx context.Context, s *desk, id change.ID) error { return s.approve(ctx, id, true) })
	reject := decide("reject", "End a proposal without applying it.", func(ctx context.Context, s *desk, id change.ID) error {
		p, err := s.docket().Reject(ctx, id)
		if err != nil {
			return err
		}
		return s.printOutcome(p)
	})
	approverKeyFlag(approve.Flags())
	approverKeyFlag(undo.Flags())
	return []*cobra.Command{list, approve, reject, undo}
}

func (s *desk) withID(use func(change.ID) error) error {
	var id change.ID
	if err := id.UnmarshalText([]byte(s.cmd.Flags().Arg(0))); err != nil {
		return exit{exitUsage, fmt.Errorf("the id %w; auscult changes lists them", err)}
	}
	return use(id)
}

type listedChange struct {
	ID       change.ID    `json:"id"`
	State    change.State `json:"state"`
	Host     string       `json:"host"`
	Proposed time.Time    `json:"proposed"`
	By       string       `json:"by"`
	Approver string       `json:"approver,omitempty"`
	Title    string       `json:"title"`
}

func (s *desk) listChanges(ctx context.Context, filter proposal.Filter) error {
	if filter.State != "" && !slices.Contains(change.States(), filter.State) || filter.Limit < 1 {
		return exit{exitUsage, fmt.Errorf("--limit starts at 1, and --state is one of %s", strings.Trim(fmt.Sprint(change.States()), "[]"))}
	}
	filter.Keep = func(p proposal.Proposal) bool {
		return len(s.flags.Hosts) == 0 || slices.Contains(s.flags.Hosts, p.Host)
	}
	found, err := s.docket().Proposals(ctx, filter)
	rows := []listedChange{}
	for _, p := range found {
		if p.Unsettled() && err == nil {
			p, err = s.docket().Proposal(ctx, p.ID)
		}
		rows = append(rows, listedChange{
			change.ID(engine.Clean(string(p.ID))), change.State(engine.Clean(string(p.State))), engine.Clean(p.Host), p.Created,
			engine.Clean(p.Owner), engine.Clean(p.Approver), engine.Clean(p.Title),
		})
	}
	if err != nil {
		return err
	}
	if s.flags.json {
		return s.jsonEncoder().Encode(map[string][]listedChange{"changes": rows})
	}
	return printRows(s, measure.Count(len(rows), "proposal", "proposals"), rows)
}

func (s *desk) describeChange(ctx context.Context, id change.ID) error {
	p, err := s.docket().Proposal(ctx, id)
	if err != nil {
		return err
	}
	request, err := s.docket().Request(p)
	if err != nil {
		return err
	}
	if !s.flags.json {
		s.printShowing(docket.Showing{Proposal: p, Request: request, Preview: p.Preview}, false)
	}
	return s.printOutcome(p)
}

func (s *desk) approve(ctx context.Context, id change.ID, undo bool) error {
	var shown docket.Showing
	// What stops an approval before the engine has it is recorded too.
	stopped := func(why error) error {
		action := engine.Action{Name: s.cmd.Name(), Host: shown.Proposal.Host, Args: []tool.Field{{Name: "id", Value: string(id)}}}
		return s.engine.Act(ctx, action, func() (string, error) { return "", why })
	}
	if _, err := s.approver(); err != nil || !isTerminal(s.Stdout) {
		return stopped(status.Errorf(status.Denied, "this needs a person at a terminal, who must see the request; run it in one, with no redirection"))
	}
	shown, err := s.docket().Show(ctx, id, undo)
	if err != nil {
		return stopped(err)
	}
	s.printShowing(shown, true)
	verb := "Apply"
	if undo {
		verb = "Undo"
	}
	question := fmt.Sprintf("\"%s\" on %s?", change.Visible(shown.Request.Title()), change.Visible(shown.Proposal.Host))
	if !s.confirm(ctx, "\n"+fold(s.columns(), verb+" ", continued, question)+" [y/N] ") {
		return errors.New("nothing was changed")
	}
	signer, err := s.approverKey()
	if err != nil {
		return stopped(err)
	}
	p, err := s.docket().Approve(ctx, shown.Decision, signer)
	switch {
	case err != nil && p.Nonce == shown.Proposal.Nonce && p.Sent == nil, status.Of(err) == status.Denied, p.ID == "": // nothing ran
		return err
	case err != nil: // the outcome says why
		return cmp.Or(s.printOutcome(p), error(exit{status: exitFailed}))
	}
	return s.printOutcome(p)
}
