package servercli

import (
	"context"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/auscult/auscult/internal/account"
	"github.com/auscult/auscult/internal/door/cli"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/server"
)

func (a *app) userCommand() *cobra.Command {
	var roles []string
	onUser := func(use, short string, do func(ctx context.Context, s *server.Server, name string) (string, error)) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(1), RunE: a.with(func(ctx context.Context, s *server.Server, names []string) error {
			said, err := do(ctx, s, names[0])
			if err == nil {
				_, err = fmt.Fprintln(a.Stdout, said)
			}
			return err
		})}
	}
	add := onUser("add NAME --role ROLE", "Add a user, and print the link at which they choose a password.", func(ctx context.Context, s *server.Server, name string) (string, error) {
		return s.AddUser(ctx, engine.Caller{}, name, roles)
	})
	add.Flags().StringSliceVar(&roles, "role", nil, "Give them `ROLE`: viewer, approver, admin or one from the configuration. Repeats.")
	reset := onUser("reset NAME", "End a user's password and sessions, and print a link to choose another.", func(ctx context.Context, s *server.Server, name string) (string, error) {
		return s.ResetUser(ctx, engine.Caller{}, name)
	})
	for _, cmd := range []*cobra.Command{add, reset} {
		cmd.Flags().StringVar(&a.flags.URL, "url", "", "The server's `URL`, for the link, unless the configuration has it.")
	}
	remove := onUser("remove NAME", "Remove a user, with their sessions, tokens and approver key.", func(ctx context.Context, s *server.Server, name string) (string, error) {
		return "removed " + name, s.RemoveUser(ctx, engine.Caller{}, name)
	})
	cmd := cli.Group("user", "Add, list, reset and remove the console's users.")
	cmd.AddCommand(add, reset, remove, &cobra.Command{Use: "list", Short: "List the users.", Args: cobra.NoArgs, RunE: a.with(a.listUsers)})
	return cmd
}

func (a *app) listUsers(ctx context.Context, s *server.Server, _ []string) error {
	users, err := account.In(s.DB()).Users(ctx)
	if err != nil {
		return err
	}
	w := tabwriter.NewWriter(a.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(w, "name\troles\thas a password")
	for _, u := range users {
		_, _ = fmt.Fprintf(w, "%s\t%s\t%t\n", u.Name, strings.Join(u.Roles, ","), u.Active)
	}
	return w.Flush()
}
