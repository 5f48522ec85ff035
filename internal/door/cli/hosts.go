package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/render"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

func (a *app) hostsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "hosts", GroupID: otherGroup, Short: "Keep the inventory: the hosts that an MCP client may reach.",
		Args: unknownCommand, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.hostsAddCommand(), a.hostsCheckCommand(), a.hostsImportCommand(), &cobra.Command{
		Use: "list", Short: "List the inventory, with each host's login.", Args: noOperand,
		RunE: a.administer(func(_ context.Context, s *desk, _ []string) error { return s.list() }),
	}, &cobra.Command{
		Use: "remove NAME...", Short: "Remove hosts from the inventory.", Args: cobra.MinimumNArgs(1),
		RunE: a.administer(func(ctx context.Context, s *desk, names []string) error {
			return s.act(ctx, names, func() (string, error) { return s.remove(names) })
		}),
	})
	return cmd
}

// desk is one of a person's own commands, with an engine to reach hosts and keep the record.
type desk struct {
	*app
	engine  *engine.Engine
	options engine.Options
	cmd     *cobra.Command
	// file is the configuration's, which may not exist yet.
	file string
}

func (a *app) administer(run func(context.Context, *desk, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, operands []string) error {
		s := &desk{app: a, cmd: cmd}
		var exists bool
		s.file, exists = config.Locate(a.flags.configFile())
		watcher := config.Watch(a.flags.configFile(), config.Load)
		load := config.Load
		if !exists && cmd.Annotations[createsConfig] != "" {
			load = func(string) (*config.Config, error) { return &config.Config{}, nil }
		}
		o, err := a.optionsFrom(load)
		if err != nil {
			return err
		}
		var restore func()
		o.Terminal, restore = a.person()
		defer restore()
		operands = slices.Concat(operands, o.Flags.Hosts)
		o.Flags.Person, o.Flags.Hosts, o.Reload = true, nil, watcher.Changed
		return withEngine(o, func(e *engine.Engine) error {
			s.engine, s.options = e, o
			return run(cmd.Context(), s, operands)
		})
	}
}

// createsConfig marks a command for which a named configuration file need not exist yet.
const createsConfig = "creates-config"

// act records a change around making it, and prints what was done.
func (s *desk) act(ctx context.Context, hosts []string, do func() (string, error)) error {
	action := engine.Action{Name: strings.TrimPrefix(s.cmd.CommandPath(), "auscult "), Host: strings.Join(hosts, ",")}
	s.cmd.LocalNonPersistentFlags().VisitAll(func(f *pflag.Flag) {
		if f.Changed {
			action.Args = append(action.Args, tool.Field{Name: f.Name, Value: f.Value.String()})
		}
	})
	return s.engine.Act(ctx, action, func() (string, error) {
		done, err := do()
		s.say(done)
		return done, err
	})
}

// say prints our own lines, which may quote a host.
func (s *desk) say(text string) {
	for line := range strings.Lines(text) {
		_, _ = fmt.Fprintln(s.Stdout, engine.Clean(strings.TrimSuffix(line, "\n")))
	}
}

// edit changes the file, and says so if that changes whether MCP clients reach this machine.
func (s *desk) edit(change func(*config.Draft) error) (notice string, err error) {
	var had int
	c, err := config.Edit(s.file, func(d *config.Draft) error {
		had = len(d.Was.Hosts)
		return change(d)
	})
	switch {
	case err != nil:
	case had > 0 && len(c.Hosts) == 0:
		notice = "\nthe inventory is empty, so an MCP server started from now on reaches this machine"
	case had == 0 && len(c.Hosts) > 0 && !hasHost(c, config.Local):
		notice = "\nMCP clients now reach only the inventory; to keep this machine in it: auscult hosts add local"
	}
	return notice, err
}

func hasHost(c *config.Config, name string) bool {
	_, ok := c.Hosts[name]
	return ok
}

func (s *desk) remove(names []string) (string, error) {
	notice, err := s.edit(func(d *config.Draft) (err error) {
		for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
			err = cmp.Or(err, d.RemoveHost(name))
		}
		return err
	})
	if err != nil {
		return "", err
	}
	return "removed " + strings.Join(names, ", ") + " from " + s.file + notice, nil
}

type listedHost struct {
	Name    string   `json:"name"`
	Mode    string   `json:"mode"`
	SSH     string   `json:"ssh,omitempty"`
	User    string   `json:"user,omitempty"`
	Port    int      `json:"port,omitempty"`
	Sudo    bool     `json:"sudo,omitempty"`
	Profile string   `json:"profile"`
	Groups  []string `json:"groups,omitempty"`
	Key     string   `json:"key,omitempty"`
}

func (s *desk) list() error {
	rows := []listedHost{}
	for _, t := range s.engine.Policy().Inventory() {
		rows = append(rows, listedHost{t.Name, string(t.Mode), t.Destination, t.User, t.Port, t.Sudo, string(t.Paths.Profile), t.Groups, t.Key})
	}
	return printRows(s, cmp.Or(s.options.Config.File, "no configuration"), rows)
}

// table is a person's list under a headline.
type table[R any] struct {
	headline string
	rows     []R
}

func (t table[R]) Lay(p tool.Printer) {
	p.Headline(t.headline)
	p.Fields(t.rows)
}

func printRows[R any](s *desk, headline string, rows []R) error {
	if s.flags.json {
		return s.jsonEncoder().Encode(map[string][]R{"hosts": rows})
	}
	text := render.Result(tool.Result{Status: status.OK, Data: table[R]{headline, rows}}, render.Style{Person: true, Colour: wantsColour(s.Stdout)})
	_, err := io.WriteString(s.Stdout, text)
	return err
}
