package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/harden"
	"github.com/auscult/auscult/internal/render"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

func (a *app) hostsCheckCommand() *cobra.Command {
	return &cobra.Command{
		Use: "check [NAME...]", Short: "Check that hosts answer, and that a gate's key gets nothing else.",
		Long: "Check that hosts answer; all in the inventory unless some are named.\n" +
			"With a gate's key it also asks for a shell, a command, a TTY, SFTP and forwarding, and fails unless each is refused.",
		RunE: a.administer(func(ctx context.Context, s *desk, names []string) error { return s.check(ctx, names) }),
	}
}

type checkedHost struct {
	Name    string      `json:"name"`
	Mode    config.Mode `json:"mode"`
	Status  status.Code `json:"status"`
	Refused []string    `json:"refused,omitempty"`
	Problem string      `json:"problem,omitempty"`
}

func (s *desk) checkHosts(ctx context.Context, names []string) ([]checkedHost, error) {
	p := s.engine.Policy()
	if len(names) == 0 {
		for _, t := range p.Inventory() {
			names = append(names, t.Name)
		}
	}
	targets, err := p.Hosts(strings.Join(names, ","))
	if err != nil {
		return nil, err
	}
	reply := s.engine.Call(ctx, engine.Request{
		Caller: engine.Caller{Door: "cli"}, Tool: "system_info", Style: render.Style{Person: true},
		Args: []tool.Field{{Name: tool.HostArg, Value: strings.Join(names, ",")}},
	})
	if len(reply.Results) != len(targets) {
		return nil, fmt.Errorf("%s", reply.Results[0].Error)
	}
	rows := make([]checkedHost, len(targets))
	var proofs errgroup.Group
	proofs.SetLimit(4) // each is several logins, perhaps through one jump host
	for i, t := range targets {
		row, result := &rows[i], reply.Results[i]
		if *row = (checkedHost{Name: t.Name, Mode: t.Mode, Status: status.OK}); !result.Status.Answered() {
			row.Status, row.Problem = result.Status, result.Error
		} else if t.Mode == config.ModeGate {
			proofs.Go(func() error {
				return s.engine.Act(ctx, engine.Action{Name: "hosts check", Host: t.Name}, func() (string, error) {
					proof := harden.Prove(ctx, s.engine.SSH(t.Name, t.Login))
					if row.Refused = proof.Refused; len(proof.Open) > 0 {
						row.Status, row.Problem = status.Failed, "the gate's key is not refused: "+strings.Join(proof.Open, ", ")+"; its line needs restrict, or the host was too slow to say"
					}
					return fmt.Sprintf("%+v", proof), nil
				})
			})
		}
	}
	return rows, proofs.Wait()
}

func (s *desk) check(ctx context.Context, names []string) error {
	rows, err := s.checkHosts(ctx, names)
	if err != nil {
		return err
	}
	good := 0
	for _, row := range rows {
		if row.Status == status.OK {
			good++
		}
	}
	if err := printRows(s, fmt.Sprintf("%d of %d ok", good, len(rows)), rows); err != nil || good == len(rows) {
		return err
	}
	return exit{status: exitFailed}
}
