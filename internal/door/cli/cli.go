// Package cli is the command line. Every tool is a subcommand, made from its declaration.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/ssh"
	"github.com/auscult/auscult/internal/tool"
)

// The exit statuses.
const (
	exitFailed   = 1
	exitUsage    = 2
	exitFindings = 3
)

// Program is what the command line is made of.
type Program struct {
	Version        string
	Tools          []*tool.Tool
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// app is one run.
type app struct {
	Program
	flags globalFlags
}

// exit ends the run with a status, and with a message if it has an error.
type exit struct {
	status int
	err    error
}

func (e exit) Error() string { return fmt.Sprintf("exit status %d: %v", e.status, e.err) }

// failed marks an error that is not a matter of usage.
func failed(err error) error {
	if err == nil || errors.As(err, new(exit)) {
		return err
	}
	return exit{exitFailed, err}
}

// Run executes one command line and returns the exit status.
func (p Program) Run(ctx context.Context, args []string) int {
	return p.Execute(ctx, p.Root(), args)
}

// Root is the tree of commands, for one run.
func (p Program) Root() *cobra.Command { return (&app{Program: p}).root() }

// Execute is Run for any root command, which gets our errors, hints and exit statuses.
func (p Program) Execute(ctx context.Context, root *cobra.Command, args []string) int {
	if exit, asked := ssh.Askpass(args, p.Stdout); asked {
		return exit
	}
	root.Args, root.SilenceErrors, root.SilenceUsage = unknownCommand, true, true
	root.SetIn(p.Stdin)
	root.SetOut(p.Stdout)
	root.SetErr(p.Stderr)
	p.addVersion(root)
	root.SetFlagErrorFunc(unknownFlag)
	root.SetArgs(append([]string{}, args...))
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	e, ok := errors.AsType[exit](err)
	if !ok {
		e = exit{exitUsage, err}
	}
	if e.err != nil {
		_, _ = fmt.Fprintln(p.Stderr, "error:", engine.Clean(e.err.Error()))
		if e.status == exitUsage {
			_, _ = fmt.Fprintf(p.Stderr, "hint: see %s --help\n", cmd.CommandPath())
		}
	}
	return e.status
}

// addVersion does without cobra's template. With text/template linked in, the linker keeps every exported method.
func (p Program) addVersion(root *cobra.Command) {
	asked, run := root.Flags().BoolP("version", "v", false, "version for "+root.Name()), root.RunE
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if !*asked {
			return run(cmd, args)
		}
		_, err := fmt.Fprintln(p.Stdout, root.Name(), p.Version)
		return failed(err)
	}
}

// Failed marks an error of another root's commands as failed does.
func Failed(err error) error { return failed(err) }

// Group makes a command that only holds others.
func Group(name, short string) *cobra.Command {
	return &cobra.Command{Use: name, Short: short, Args: unknownCommand, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
}

// Version is that of the module from which the program was built.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

func indented(lines ...string) string { return "  " + strings.Join(lines, "\n  ") }

const (
	toolGroup  = "tools"
	otherGroup = "other"
)

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "auscult",
		Short: "Find out what is wrong with a Linux host, here or over SSH, without a shell.",
		Example: indented(
			"auscult diagnose                  # this machine",
			"auscult diagnose --host web1      # any alias that ssh knows; nothing is installed there",
			"auscult mcp --host web1           # the same tools for an MCP client",
		),
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	root.SetGlobalNormalizationFunc(dashedFlag)
	root.AddGroup(&cobra.Group{ID: toolGroup, Title: "Tools:"}, &cobra.Group{ID: otherGroup, Title: "Other commands:"})
	root.SetHelpCommandGroupID(otherGroup)
	root.SetCompletionCommandGroupID(otherGroup)
	a.flags.register(root.PersistentFlags())
	for _, t := range a.Tools {
		root.AddCommand(a.toolCommand(t))
	}
	root.AddCommand(a.mcpCommand(), a.reportCommand(), a.hostsCommand(), a.hardenCommand(), a.gateCommand(), a.auditCommand(), a.unmaskCommand())
	root.AddCommand(a.installCommand(), a.doctorCommand(), a.selftestCommand(), a.demoCommand())
	root.AddCommand(a.approverCommand(), a.policyCommand())
	root.AddCommand(a.changeCommands()...)
	for _, cmd := range a.grantCommands(root.Name(), a.administer, a.whateverTheConfiguration) {
		cmd.GroupID = otherGroup
		root.AddCommand(cmd)
	}
	return root
}
