// Package servercli is the command line of auscult-server.
package servercli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/door/cli"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/server"
	"github.com/auscult/auscult/internal/ssh/ca"
)

// app is one run.
type app struct {
	cli.Program
	flags                       config.Server
	config, logLevel, sshConfig string
}

// Run executes one command line and returns the exit status.
func Run(ctx context.Context, p cli.Program, args []string) int {
	return p.Execute(ctx, Root(p), args)
}

// Root is the tree of commands, for one run.
func Root(p cli.Program) *cobra.Command {
	a := &app{Program: p}
	root := &cobra.Command{
		Use:   "auscult-server",
		Short: "Serve Auscult's tools to a team, as MCP over HTTP, with login and roles.",
		Example: "  auscult-server                                           # 127.0.0.1:8000, the console, with MCP at /mcp\n" +
			"  auscult-server token create --name alice --role viewer   # prints the token",
		RunE: a.with(a.serve),
	}
	f := root.PersistentFlags()
	f.StringVar(&a.config, "config", "", "Configuration `FILE` ($AUSCULT_CONFIG).")
	f.StringVar(&a.logLevel, "log-level", "", "`LEVEL` of our own log: debug, info, warn or error ($AUSCULT_LOG_LEVEL).")
	f.StringVar(&a.flags.Database, "database", "", "Keep state in PostgreSQL, at this `URL` ($AUSCULT_DATABASE).")
	check := &cobra.Command{Use: "check", Short: "Check the configuration, and serve nothing.", Args: cobra.NoArgs, RunE: a.with(a.check)}
	for _, cmd := range []*cobra.Command{root, check} {
		f := cmd.Flags()
		f.StringVar(&a.flags.Listen, "listen", "", "Listen on `ADDRESS:PORT`. Default 127.0.0.1:8000.")
		f.StringVar(&a.flags.URL, "url", "", "The `URL` at which clients reach the server, without /mcp.")
		f.StringVar(&a.flags.TLSCert, "tls-cert", "", "Serve TLS with the certificate chain in `FILE`.")
		f.StringVar(&a.flags.TLSKey, "tls-key", "", "The certificate's key `FILE`.")
		f.BoolVar(&a.flags.BehindProxy, "behind-proxy", false, "A reverse proxy provides TLS and sets X-Forwarded-For.")
		f.StringVar(&a.sshConfig, "ssh-config", "", "Give ssh this configuration `FILE`.")
	}
	root.AddCommand(check, a.tokenCommand(), a.userCommand(), p.AuditCommand(root.Name(), a.auditPlace))
	root.AddCommand(p.GrantCommands(root.Name(), func(run func(context.Context, *engine.Engine) error) func(*cobra.Command, []string) error {
		return a.with(func(ctx context.Context, s *server.Server, _ []string) error { return run(ctx, s.Own()) })
	})...)
	return root
}

func (a *app) options() (o server.Options, err error) {
	o = server.Options{Version: a.Version, Tools: a.Tools, Flags: a.flags, ConfigFile: cmp.Or(a.config, os.Getenv("AUSCULT_CONFIG"))}
	o.Flags.Database = cmp.Or(o.Flags.Database, os.Getenv("AUSCULT_DATABASE"))
	logging, err := cli.LogOptions(a.logLevel, "info")
	if err != nil {
		return o, err
	}
	o.Log = slog.New(slog.NewJSONHandler(a.Stderr, logging))
	if o.Flags.URL != "" {
		if o.Flags.URL, err = config.Origin(o.Flags.URL); err != nil {
			return o, fmt.Errorf("--url %w", err)
		}
	}
	if a.sshConfig != "" {
		if o.SSHConfig, err = config.LocalPath(a.sshConfig, ""); err != nil {
			return o, err
		}
	}
	o.StateDir, err = config.StateDir()
	return o, cli.Failed(err)
}

// with runs a command on a server, which is not yet listening.
func (a *app) with(run func(context.Context, *server.Server, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, operands []string) error {
		o, err := a.options()
		if err != nil {
			return err
		}
		s, err := server.New(o)
		if err != nil {
			return cli.Failed(err)
		}
		return cli.Failed(errors.Join(run(cmd.Context(), s, operands), s.Close()))
	}
}

func (a *app) check(ctx context.Context, s *server.Server, _ []string) error {
	if err := errors.Join(s.Validate(s.Config()), ca.Check(ctx, s.Config().Server.SSH)); err != nil {
		return err
	}
	_, err := fmt.Fprintln(a.Stdout, cmp.Or(s.Config().File, "the default configuration"), "is valid")
	return err
}
