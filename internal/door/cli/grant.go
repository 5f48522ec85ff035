package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/auscult/auscult/internal/approval"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/grant"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/tool"
)

// EngineCommand runs a command on the engine of a program's own state.
type EngineCommand func(run func(context.Context, *engine.Engine) error) func(*cobra.Command, []string) error

// GrantCommands gives another program grant and stop.
func (p Program) GrantCommands(program string, with EngineCommand) []*cobra.Command {
	a := &app{Program: p}
	atDesk := func(run deskFunc) func(*cobra.Command, []string) error {
		return func(cmd *cobra.Command, operands []string) error {
			return with(func(ctx context.Context, e *engine.Engine) error {
				s := &desk{app: a, engine: e, cmd: cmd}
				var restore func()
				s.options.Terminal, restore = a.person()
				defer restore()
				return run(ctx, s, operands)
			})(cmd, operands)
		}
	}
	commands := a.grantCommands(program, atDesk, atDesk)
	commands[0].Flags().StringArrayVar(&a.flags.Hosts, "host", nil, "Host `NAME` or @group. Repeats.")
	commands[0].Flags().BoolVar(&a.flags.json, "json", false, "Print JSON.")
	return commands
}

type deskFunc = func(context.Context, *desk, []string) error

// whateverTheConfiguration runs a command even if the file has a fault, as servers that are running then go on.
func (a *app) whateverTheConfiguration(run deskFunc) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, operands []string) error {
		ran := false
		fault := a.administer(func(ctx context.Context, s *desk, operands []string) error {
			ran = true
			return run(ctx, s, operands)
		})(cmd, operands)
		if e, ok := errors.AsType[exit](fault); ran || !ok {
			return fault
		} else if e.err != nil {
			_, _ = fmt.Fprintln(a.Stderr, "warning:", engine.Clean(e.err.Error()))
		}
		// Not knowing the operator's retention, keep every record.
		o, err := a.optionsFrom(func(string) (*config.Config, error) { return &config.Config{Audit: config.Audit{MaxMiB: 1 << 20}}, nil })
		if err != nil {
			return err
		}
		return withEngine(o, func(e *engine.Engine) error { return run(cmd.Context(), &desk{app: a, engine: e, cmd: cmd}, operands) })
	}
}

func (a *app) grantCommands(program string, with, urgently func(deskFunc) func(*cobra.Command, []string) error) []*cobra.Command {
	var lasts string
	give := &cobra.Command{
		Use: "grant [TOOLSET]", Short: "Turn a toolset on for a while, with your approver key; or list the grants.",
		Example: indented(program+" grant script --host web1 --for 30m", program+" grant   # those in force"), Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, operands []string) error {
			if len(operands) == 0 {
				if cmd.Flags().Changed("for") || len(a.flags.Toolsets) > 0 {
					return errors.New("name the toolset first, as in grant script")
				}
				return with(func(ctx context.Context, s *desk, _ []string) error { return s.listGrants(ctx) })(cmd, nil)
			}
			life, ok := tool.ParseAge(lasts)
			if !ok {
				return fmt.Errorf("--for %.32q is not a length of time; write 30m or 2h", lasts)
			} else if err := grant.CheckLife(life); err != nil {
				return err
			}
			return with(func(ctx context.Context, s *desk, _ []string) error {
				done, err := s.engine.Grant(ctx, engine.GrantRequest{
					Toolset: operands[0], Hosts: strings.Join(a.flags.Hosts, ","), Life: life,
					Key: func(what string) (approval.Signer, error) {
						_, _ = fmt.Fprintln(s.Stderr, "Granting", engine.Clean(what)+".")
						return s.approverKey()
					},
				})
				s.say(done)
				return err
			})(cmd, nil)
		},
	}
	give.Flags().StringVar(&lasts, "for", "30m", "The grant lapses after this `TIME`, at most 24h.")
	approverKeyFlag(give.Flags())
	return []*cobra.Command{give, {
		Use: "stop", Short: "Cancel the running calls of every Auscult on this state, and end all grants.", Args: noOperand,
		RunE: urgently(func(ctx context.Context, s *desk, _ []string) error {
			done, err := s.engine.Stop(ctx, engine.Caller{})
			s.say(done)
			return err
		}),
	}}
}

func (s *desk) listGrants(ctx context.Context) error {
	grants, err := s.engine.Grants(ctx)
	switch {
	case err != nil:
		return err
	case s.flags.json:
		return s.jsonEncoder().Encode(map[string][]policy.Grant{"grants": append([]policy.Grant{}, grants...)})
	case len(grants) == 0:
		s.say("no grant is in force")
	}
	for _, g := range grants {
		s.say(fmt.Sprintf("%s on %s until %s, granted by %s", g.Toolset, strings.Join(g.Hosts, ", "), measure.Clock(g.Expires.Local()), g.Approver))
	}
	return nil
}
