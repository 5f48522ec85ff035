package servercli

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/auscult/auscult/internal/door/cli"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/login"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/server"
	"github.com/auscult/auscult/internal/tool"
)

func (a *app) tokenCommand() *cobra.Command {
	cmd := cli.Group("token", "Create, list and revoke local tokens.")
	cmd.AddCommand(a.createCommand(), a.listCommand(), a.revokeCommand())
	return cmd
}

func (a *app) createCommand() *cobra.Command {
	var name, lasts string
	var roles []string
	cmd := &cobra.Command{
		Use: "create --name NAME --role ROLE", Short: "Print a new token. It cannot be shown again.", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			life, ok := tool.ParseAge(lasts)
			if !ok {
				return fmt.Errorf("--for %.32q is not a length of time; write 12h or 90d", lasts)
			}
			return a.with(func(ctx context.Context, s *server.Server, _ []string) error {
				secret, err := s.CreateToken(ctx, engine.Caller{}, name, roles, life)
				if err == nil {
					_, err = fmt.Fprintln(a.Stdout, secret)
				}
				return err
			})(cmd, nil)
		},
	}
	cmd.Flags().StringVar(&name, "name", "", "The user's `NAME`, as the audit log and the roles know it.")
	cmd.Flags().StringSliceVar(&roles, "role", nil, "Give it `ROLE`: viewer, approver, admin or one from the configuration. Repeats.")
	cmd.Flags().StringVar(&lasts, "for", "30d", "It expires after this `TIME`, at most 366d.")
	_, _ = cmd.MarkFlagRequired("name"), cmd.MarkFlagRequired("role") // both exist
	return cmd
}

func (a *app) listCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{Use: "list", Short: "List the tokens, without their secrets.", Args: cobra.NoArgs}
	cmd.Flags().BoolVar(&asJSON, "json", false, "Print JSON.")
	cmd.RunE = a.with(func(ctx context.Context, s *server.Server, _ []string) error {
		tokens, err := s.Tokens(ctx)
		if err != nil {
			return err
		}
		if asJSON {
			return json.NewEncoder(a.Stdout).Encode(append([]login.Token{}, tokens...))
		}
		w := tabwriter.NewWriter(a.Stdout, 0, 0, 2, ' ', 0)
		_, _ = fmt.Fprintln(w, "id\tname\troles\tstate\texpires")
		for _, t := range tokens {
			_, _ = fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\n", t.ID, t.Name, strings.Join(t.Roles, ","), t.State(), measure.Clock(t.Expires))
		}
		return w.Flush()
	})
	return cmd
}

func (a *app) revokeCommand() *cobra.Command {
	var name string
	cmd := &cobra.Command{Use: "revoke ID|NAME", Short: "End one token, or all with a name, at once."}
	cmd.Flags().StringVar(&name, "name", "", "The `NAME`, as a flag.")
	cmd.Args = func(_ *cobra.Command, operands []string) error {
		if len(operands) > 1 || (len(operands) == 1) == (name != "") {
			return fmt.Errorf("give one id or name, as %s list shows them", cmd.Parent().CommandPath())
		}
		return nil
	}
	cmd.RunE = a.with(func(ctx context.Context, s *server.Server, operands []string) error {
		summary, err := s.RevokeToken(ctx, engine.Caller{}, name+strings.Join(operands, ""))
		if err == nil {
			_, err = fmt.Fprintln(a.Stdout, summary)
		}
		return err
	})
	return cmd
}
