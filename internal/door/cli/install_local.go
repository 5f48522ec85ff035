package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/install"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/tool"
)

// localServer settles, with the person if there is one, the command that the client is to start.
func (in *installer) localServer(ctx context.Context) (err error) {
	if in.oauth || in.cmd.Flags().Changed("token-env") {
		return errors.New("--token-env and --oauth go with --url")
	}
	o := &in.options
	if *o, err = in.app.options(); err != nil {
		return err
	}
	person, restore := in.person()
	defer restore()
	asking := person != nil && !in.printOnly
	if len(o.Flags.Hosts) == 0 && !in.printOnly {
		in.offerAliases(ctx, asking)
	}
	p, err := in.showReach()
	if err == nil && slices.ContainsFunc(p.Inventory(), func(t *policy.Target) bool { return t.Paths.Profile != config.Restricted }) {
		const offer = "The restricted profile shows counters and states, and no logs, settings or command lines."
		if !asking || o.Flags.Profile != "" {
			in.note(offer + " For that, add --profile restricted.")
		} else if in.confirm(ctx, offer+" Use it? [y/N] ") {
			o.Flags.Profile = config.Restricted
			p, err = in.showReach()
		}
	}
	if err != nil {
		return err
	}
	if ctx.Err() != nil {
		return failed(errors.New("interrupted; nothing was changed"))
	}
	if err := in.chooseCall(p); err != nil {
		return err
	}
	in.server, err = in.command(p)
	return failed(err)
}

// note keeps out of standard output, which may be the entry.
func (in *installer) note(line string) { _, _ = fmt.Fprintln(in.Stderr, engine.Clean(line)) }

func (in *installer) offerAliases(ctx context.Context, asking bool) {
	found, err := in.candidates("")
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		in.note("no aliases are offered: " + err.Error())
	}
	if len(found) == 0 {
		return
	}
	if in.note("Your SSH configuration has: " + strings.Join(namesOf(found), " ")); !asking {
		in.note("To allow some of them, add --host NAME for each.")
		return
	}
	fallback := "this machine"
	if len(in.options.Config.Hosts) > 0 {
		fallback = "the inventory"
	}
	answer := in.ask(ctx, "Which may the model reach? Give names, with local for this machine, or nothing for "+fallback+": ")
	in.options.Flags.Hosts = strings.Fields(strings.ReplaceAll(answer, ",", " "))
}

// showReach says what the model will be able to read, once for the hosts that share their rules.
func (in *installer) showReach() (*policy.Policy, error) {
	o := in.options
	p, err := policy.New(o.Config, o.Flags, o.Tools, nil)
	if errors.As(err, new(policy.FlagError)) {
		return nil, err
	} else if err != nil {
		return nil, failed(err)
	}
	var kinds []string
	hosts := map[string][]string{}
	for _, t := range p.Inventory() {
		kind := reachOf(t)
		if hosts[kind] == nil {
			kinds = append(kinds, kind)
		}
		hosts[kind] = append(hosts[kind], t.Name)
	}
	for _, kind := range kinds {
		in.note("On " + strings.Join(hosts[kind], ", ") + ", the model and its provider will be able to read:")
		for line := range strings.SplitSeq(kind, "\n") {
			in.note(indented(line))
		}
	}
	var more []string
	for _, t := range p.Tools() {
		if t.Toolset != "" {
			more = append(more, t.Name)
		}
	}
	if len(more) > 0 {
		in.note("It can also call: " + strings.Join(more, ", "))
	}
	in.note("Files of keys, passwords and credentials are never shown, and secrets in other text are redacted.")
	return p, nil
}

func reachOf(t *policy.Target) string {
	lines := []string{"counters and states: processes, units, sockets, disks, packages, logins"}
	if t.Paths.Profile != config.Restricted {
		lines = append(lines, "command lines, and the names, sizes and modes of files anywhere",
			"the journal, container logs, /var/log, unit files, and the files in /etc that everyone may read")
	}
	if len(t.Paths.Read) > 0 {
		lines = append(lines, "all below "+strings.Join(t.Paths.Read, ", "))
	}
	if len(t.Paths.Deny) > 0 {
		lines = append(lines, "but not "+strings.Join(t.Paths.Deny, ", "))
	}
	if t.Sudo {
		lines = append(lines, "as root, through sudo")
	} else if t.Mode == config.ModeGate {
		lines = append(lines, "as far as the gate's own policy allows")
	}
	return strings.Join(lines, "\n")
}

// chooseCall prefers the lightest call that reaches a host.
func (in *installer) chooseCall(p *policy.Policy) error {
	plain := slices.DeleteFunc(p.Tools(), func(t *tool.Tool) bool {
		return slices.ContainsFunc(t.Args, func(arg tool.Arg) bool { return arg.Required })
	})
	if len(plain) == 0 {
		return errors.New("no allowed tool can be called without arguments, so none can prove the entry; allow system_info too")
	}
	t := plain[max(0, slices.IndexFunc(plain, func(t *tool.Tool) bool { return t.Name == "system_info" }))]
	if in.tool = t.Name; t.OnHost {
		first := p.Inventory()[0]
		in.host, in.remote = first.Name, first.Mode != config.ModeLocal
	}
	return nil
}

// command words the options so that they mean the same in any directory and environment.
func (in *installer) command(p *policy.Policy) (s install.Server, err error) {
	o := in.options
	s.Args, s.Env = []string{"mcp"}, map[string]string{}
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				s.Args = append(s.Args, "--"+flag, value)
			}
		}
	}
	add("config", o.Config.File)
	add("ssh-config", o.SSHConfig)
	add("host", o.Flags.Hosts...)
	add("profile", string(o.Flags.Profile))
	add("toolset", o.Flags.Toolsets...)
	add("tool", o.Flags.Tools...)
	for _, name := range o.Flags.AllowPaths {
		if name, err = config.PolicyPath(name, "", true); err != nil {
			return s, err
		}
		add("allow-path", name)
	}
	if o.Flags.Sudo {
		s.Args = append(s.Args, "--sudo")
	}
	// The server must keep the same audit log as this shell, and find a configuration that is written later.
	// Windows's ssh exits without a word if ProgramData is unset, as desktop clients leave it.
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_STATE_HOME", "ProgramData"} {
		if dir := os.Getenv(name); filepath.IsAbs(dir) {
			s.Env[name] = dir
		}
	}
	for _, t := range p.Inventory() {
		if t.Mode != config.ModeLocal && in.client.Forwards() {
			s.Pass = slices.Concat(s.Pass, o.Config.SSH.Env, []string{"SSH_AUTH_SOCK", t.PasswordEnv})
		}
	}
	s.Pass = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(s.Pass))), func(name string) bool { return os.Getenv(name) == "" })
	s.Command, err = ownPath()
	return s, err
}

// ownPath prefers the name on PATH, which outlasts an upgrade that moves the file behind it.
func ownPath() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if strings.Contains(self, string(os.PathSeparator)+"go-build") {
		return "", errors.New("go run keeps this program only for a while; run go install ./cmd/auscult, then use that")
	}
	if named, err := exec.LookPath("auscult"); err == nil && filepath.IsAbs(named) {
		one, _ := os.Stat(named)
		if other, err := os.Stat(self); err == nil && os.SameFile(one, other) {
			return named, nil
		}
	}
	return self, nil
}
