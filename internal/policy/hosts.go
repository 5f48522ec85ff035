package policy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/command"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/netprobe"
	"github.com/auscult/auscult/internal/ssh"
	"github.com/auscult/auscult/internal/status"
)

// Target is a host that the caller may reach, with the rules that apply there.
type Target struct {
	Name string
	Route
	// Admin is the login with which a person sets up the gate. No call uses it.
	Admin    ssh.Login
	Groups   []string
	Paths    Paths
	Settings host.Settings
	Changes  Changes
	// Role, on a server, is the one that decides this call.
	Role    string
	refusal error

	commands command.Table
	probes   netprobe.List
	// Grant is what allows this call, if its toolset is otherwise off.
	Grant *Grant
}

// Route is how a host is reached. The Login is empty for this machine.
type Route struct {
	ssh.Login
	Mode config.Mode
	Sudo bool
}

// takeInventory settles the hosts that can be named: those given with --host, else the file's, else this
// machine. At the CLI, --host is the call's own argument, so it narrows nothing.
func (p *Policy) takeInventory() error {
	for _, name := range slices.Sorted(maps.Keys(p.config.Hosts)) {
		p.inventory = append(p.inventory, p.target(name))
	}
	if len(p.flags.Hosts) > 0 {
		named, err := p.expand(strings.Join(p.flags.Hosts, ","), true)
		if err != nil {
			return err
		}
		p.inventory = slices.DeleteFunc(named, func(t *Target) bool { return slices.Contains(p.flags.Removed, t.Name) })
	}
	if len(p.inventory) == 0 && !p.flags.NoLocal {
		p.inventory = []*Target{p.target(config.Local)}
	}
	return nil
}

func (p *Policy) target(name string) *Target {
	c := p.config
	h := c.Host(name)
	profile := cmp.Or(h.Profile, p.Profile)
	if p.flags.Profile != "" { // a flag can narrow a host's own profile, but not widen it
		profile = config.Narrowest(profile, p.flags.Profile)
	}
	t := &Target{
		Name: name, Groups: h.Groups, commands: c.Commands, probes: c.Probe, Changes: changesOf(c),
		Route: Route{Mode: h.Mode, Sudo: (p.flags.Sudo || h.Sudo != nil && *h.Sudo) && h.Mode != config.ModeGate},
		Paths: Paths{
			Profile: profile, Read: slices.Concat(c.Paths.Read, h.Read, p.flags.AllowPaths),
			Deny: slices.Concat(c.Paths.Deny, h.Deny), own: p.own,
		},
		Settings: host.Settings{
			Thresholds: config.Overlay(config.Overlay(host.DefaultThresholds(), c.Thresholds), h.Thresholds),
			Silence:    slices.Concat(c.Silence, h.Silence),
		},
	}
	if t.Settings.ContainerSockets = h.ContainerSockets; h.ContainerSockets == nil {
		t.Settings.ContainerSockets = c.ContainerSockets
	}
	if t.Mode != config.ModeLocal {
		t.Login = ssh.Login{Destination: cmp.Or(h.SSH, name), User: h.User, Port: h.Port, Key: h.Key, PasswordEnv: h.PasswordEnv}
	}
	if t.Admin = t.Login; t.Mode == config.ModeGate && h.GateKey != "" {
		t.User, t.Key, t.PasswordEnv = config.GateAccount, h.GateKey, ""
	}
	return t
}

// Inventory lists the hosts that the caller may name.
func (p *Policy) Inventory() []*Target { return p.inventory }

// NeedsHost reports whether a call must name its host.
func (p *Policy) NeedsHost() bool { return len(p.inventory) > 1 && !p.flags.Person }

// Hosts resolves a call's host argument: names and @groups, joined by commas. A name that is not allowed
// gives a *Refusal, before DNS or ssh has seen it.
func (p *Policy) Hosts(names string) ([]*Target, error) {
	switch {
	case names != "":
		return p.expand(names, p.flags.Person)
	case p.flags.Person:
		return []*Target{p.target(config.Local)}, nil
	case len(p.inventory) == 0:
		return nil, Refuse("inventory", "the inventory is empty; a person can add a host with auscult hosts add")
	case p.NeedsHost():
		return nil, fmt.Errorf(`argument "host" is required; %s`, p.choices())
	}
	return p.inventory, nil
}

func (p *Policy) expand(names string, anyAlias bool) ([]*Target, error) {
	var targets []*Target
	seen, taken := map[string]bool{}, map[string]bool{}
	for name := range strings.SplitSeq(names, ",") {
		if name = strings.TrimSpace(name); name == "" || seen[name] {
			continue
		}
		seen[name] = true
		group, isGroup := strings.CutPrefix(name, "@")
		found := slices.DeleteFunc(slices.Clone(p.inventory), func(t *Target) bool {
			return t.Name != name && !(isGroup && slices.Contains(t.Groups, group))
		})
		switch {
		case len(found) > 0:
		case isGroup:
			return nil, Refuse("inventory", "no allowed host is in the group %.64q%s", group, status.Closest(group, p.groups()))
		case !anyAlias:
			return nil, Refuse("inventory", "the host %.64q is not allowed; %s", name, p.choices())
		default:
			if err := config.CheckHostName(name); err != nil {
				return nil, fmt.Errorf("host %w", err)
			}
			found = []*Target{p.target(name)}
		}
		for _, t := range found {
			if !taken[t.Name] {
				taken[t.Name], targets = true, append(targets, t)
			}
		}
	}
	if len(targets) == 0 {
		return nil, errors.New(`argument "host" names no host`)
	}
	return targets, nil
}

func (p *Policy) groups() []string {
	var groups []string
	for _, t := range p.inventory {
		groups = append(groups, t.Groups...)
	}
	return groups
}

func (p *Policy) choices() string {
	const shown = 10
	var names []string
	for _, t := range p.inventory[:min(len(p.inventory), shown)] {
		names = append(names, t.Name)
	}
	if more := len(p.inventory) - shown; more > 0 {
		names = append(names, fmt.Sprintf("and %d more in host_list", more))
	}
	return "allowed: " + strings.Join(names, ", ")
}
