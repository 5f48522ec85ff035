package cli

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/render"
	"github.com/auscult/auscult/internal/status"
)

// globalFlags are those of every command.
type globalFlags struct {
	policy.Flags
	config, profile, logLevel, sshConfig string
	json                                 bool
}

func (g *globalFlags) register(f *pflag.FlagSet) {
	f.StringArrayVar(&g.Hosts, "host", nil, "Host `NAME`: an ssh alias, an inventory name or @group. Repeats.")
	f.StringArrayVar(&g.AllowPaths, "allow-path", nil, "Also allow reading below `PATH`. Repeats.")
	f.StringSliceVar(&g.Toolsets, "toolset", nil, "Enable the toolset `NAME`. Repeats.")
	f.StringSliceVar(&g.Tools, "tool", nil, "Allow only the tool `NAME`. Repeats.")
	f.StringVar(&g.config, "config", "", "Configuration `FILE` ($AUSCULT_CONFIG).")
	f.StringVar(&g.profile, "profile", "", "Profile `NAME`: restricted, standard or developer ($AUSCULT_PROFILE).")
	f.StringVar(&g.logLevel, "log-level", "", "`LEVEL` of our own log: debug, info, warn or error ($AUSCULT_LOG_LEVEL).")
	f.StringVar(&g.sshConfig, "ssh-config", "", "Give ssh this configuration `FILE`.")
	f.BoolVar(&g.Sudo, "sudo", false, "Look as root, through sudo.")
	f.BoolVar(&g.json, "json", false, "Print JSON.")
}

// configFile is the file that was named, if any.
func (g *globalFlags) configFile() string { return cmp.Or(g.config, os.Getenv("AUSCULT_CONFIG")) }

// options reads the configuration and joins it with the flags.
func (a *app) options() (engine.Options, error) { return a.optionsFrom(config.Load) }

func (a *app) optionsFrom(load func(named string) (*config.Config, error)) (engine.Options, error) {
	g := a.flags
	o := engine.Options{Version: a.Version, Tools: a.Tools, Flags: g.Flags}
	o.Flags.Profile = config.Profile(cmp.Or(g.profile, os.Getenv("AUSCULT_PROFILE")))
	for i, name := range o.Flags.Tools {
		o.Flags.Tools[i] = strings.ReplaceAll(name, "-", "_")
	}
	logging, err := LogOptions(g.logLevel, "warn")
	if err != nil {
		return o, err
	}
	o.Log = slog.New(slog.NewTextHandler(a.Stderr, logging))
	if g.sshConfig != "" {
		if o.SSHConfig, err = config.LocalPath(g.sshConfig, ""); err != nil {
			return o, err
		}
	}
	if o.Config, err = load(g.configFile()); err == nil {
		o.StateDir, err = config.StateDir()
	}
	return o, failed(err)
}

// LogOptions sets our own log's level, from its flag or else its variable, and has every value redacted.
func LogOptions(flag, fallback string) (*slog.HandlerOptions, error) {
	var level slog.Level
	if name := cmp.Or(flag, os.Getenv("AUSCULT_LOG_LEVEL"), fallback); level.UnmarshalText([]byte(strings.TrimSuffix(name, "ing"))) != nil {
		return nil, fmt.Errorf("no log level %q; use debug, info, warn or error", name)
	}
	return &slog.HandlerOptions{Level: level, ReplaceAttr: cleanAttr}, nil
}

func cleanAttr(_ []string, a slog.Attr) slog.Attr {
	if kind := a.Value.Kind(); kind == slog.KindString || kind == slog.KindAny {
		a.Value = slog.StringValue(engine.Clean(a.Value.String()))
	}
	return a
}

// withEngine runs a command on an engine, and ends all work on hosts after it.
func withEngine(o engine.Options, use func(*engine.Engine) error) error {
	e, err := engine.New(o)
	if errors.As(err, new(policy.FlagError)) {
		return err
	} else if err != nil {
		return failed(err)
	}
	err = use(e)
	if closing := e.Close(); closing != nil {
		o.Log.Warn("closing", "error", closing)
	}
	return failed(err)
}

// dashedFlag lets an argument's MCP spelling work as a flag.
func dashedFlag(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	return pflag.NormalizedName(render.Dashed(name))
}

func unknownFlag(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
	// The library's own message would repeat a value glued to a short flag, which may be a password.
	name := "--" + unknown.GetSpecifiedName()
	if unknown.GetSpecifiedShortnames() != "" {
		return fmt.Errorf("no flag %s; flags are written in full, after two dashes", name[1:])
	}
	return fmt.Errorf("no flag %s%s", name, status.Closest(name, names))
}

func unknownCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, c := range cmd.Commands() {
		names = append(names, c.Name())
	}
	return fmt.Errorf("no command %q%s", args[0], status.Closest(args[0], names))
}
