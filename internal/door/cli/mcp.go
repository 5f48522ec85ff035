package cli

import (
	"github.com/spf13/cobra"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/door/mcp"
	"github.com/auscult/auscult/internal/engine"
)

func (a *app) mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "mcp",
		GroupID: otherGroup,
		Short:   "Serve the tools to an MCP client on standard input and output.",
		Long: "Serve the tools to an MCP client on standard input and output.\n" +
			"The client can reach exactly the hosts given with --host; without any, those in the configuration; without those, this machine.",
		Example: examples("mcp", []string{
			"# this machine",
			"--host web1 --host db1 # just these two",
			"--host web1 --profile restricted # counters and states, no text",
		}),
		Args: noOperand,
		RunE: func(cmd *cobra.Command, _ []string) error {
			watcher := config.Watch(a.flags.configFile(), config.Load)
			o, err := a.options()
			if err != nil {
				return err
			}
			o.Reload = watcher.Changed
			return withEngine(o, func(e *engine.Engine) error {
				return mcp.Serve(cmd.Context(), e, a.Stdin, a.Stdout, mcp.Options{
					Version: a.Version, Structured: a.flags.json || o.Config.MCP.StructuredContent, Log: o.Log,
				})
			})
		},
	}
}
