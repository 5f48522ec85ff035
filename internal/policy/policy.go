// Package policy decides what a caller may do. It does no I/O: the guard brings it the facts, and every
// refusal names its rule.
package policy

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

// Flags are the command line's additions to the configuration.
type Flags struct {
	Profile    config.Profile `json:"profile,omitempty"`
	Hosts      []string       `json:"host,omitempty"`
	AllowPaths []string       `json:"allow-path,omitempty"`
	Toolsets   []string       `json:"toolset,omitempty"`
	Tools      []string       `json:"tool,omitempty"`
	Sudo       bool           `json:"sudo,omitempty"`
	// Removed names hosts that have left the configuration, which --host then no longer allows.
	Removed []string `json:"-"`
	// NoLocal keeps an empty inventory from meaning this machine.
	NoLocal bool `json:"-"`
	// Person is set at the CLI, whose user may name any alias and means this machine by default.
	Person bool `json:"-"`
	// Identity, on a server, is the caller, whose roles narrow all else.
	Identity *Identity `json:"-"`
}

// Policy is the configuration and the flags, joined. It never changes.
type Policy struct {
	Profile config.Profile
	Limits  config.Limits

	config    *config.Config
	flags     Flags
	own       []string
	tools     []*tool.Tool
	inventory []*Target
	grants    []Grant
	// roles is nil except on a server. withheld then holds their refusal of each tool that they allow nowhere.
	roles    *Roles
	withheld map[string]error
}

// Refusal is a denial and the rule behind it.
type Refusal struct {
	Rule string
	err  error
}

func (r *Refusal) Error() string { return r.err.Error() }
func (r *Refusal) Unwrap() error { return r.err }

// Refuse makes a Refusal.
func Refuse(rule, format string, args ...any) error {
	return &Refusal{rule, status.Errorf(status.Denied, format, args...)}
}

// FlagError is a fault in the flags rather than in the file.
type FlagError struct{ error }

// New checks the names in both against the tools. Own lists Auscult's own files, which no grant opens.
func New(c *config.Config, f Flags, tools []*tool.Tool, own []string) (*Policy, error) {
	p := &Policy{Profile: cmp.Or(f.Profile, c.Profile, config.Standard), config: c, flags: f, own: own, tools: tools}
	p.Limits = c.Limits.WithDefaults(p.Profile)
	var names, toolsets []string
	for _, t := range tools {
		names = append(names, t.Name)
		if t.Toolset != "" {
			toolsets = append(toolsets, t.Toolset)
		}
	}
	for _, list := range []struct {
		key, kind    string
		given, known []string
	}{
		{"tools.allow", "tool", c.Tools.Allow, names},
		{"tools.deny", "tool", c.Tools.Deny, names},
		{"tools.toolsets", "toolset", c.Tools.Toolsets, toolsets},
	} {
		if err := allKnown(list.kind, list.given, list.known); err != nil {
			return nil, c.Errorf(list.key, "%w", err)
		}
	}
	if err := checkRoles(c, names, toolsets); err != nil {
		return nil, err
	}
	err := cmp.Or(f.Profile.Check(), allKnown("tool", f.Tools, names), allKnown("toolset", f.Toolsets, toolsets))
	p.flags.AllowPaths = slices.Clone(f.AllowPaths)
	for i := 0; i < len(f.AllowPaths) && err == nil; i++ {
		p.flags.AllowPaths[i], err = config.PolicyPath(f.AllowPaths[i], "", true)
	}
	if err == nil {
		err = p.takeInventory()
	}
	if err != nil {
		return nil, FlagError{err}
	}
	if f.Identity != nil {
		p.takeRoles(*f.Identity)
	}
	return p, nil
}

func allKnown(kind string, given, known []string) error {
	for _, name := range given {
		if !slices.Contains(known, name) {
			return fmt.Errorf("no %s %q in this version%s", kind, name, status.Closest(name, known))
		}
	}
	return nil
}

// Tools lists those that the caller may use.
func (p *Policy) Tools() []*tool.Tool {
	return slices.DeleteFunc(slices.Clone(p.tools), func(t *tool.Tool) bool { return p.Tool(t) != nil })
}

// Tool refuses a tool that is not enabled. The same answer decides whether it is listed.
func (p *Policy) Tool(t *tool.Tool) error {
	c := p.config.Tools
	switch {
	case p.withheld[t.Name] != nil:
		return p.withheld[t.Name]
	case slices.Contains(c.Deny, t.Name):
		return Refuse("tools.deny", "%s is turned off by [tools] deny", t.Name)
	case c.Allow != nil && !slices.Contains(c.Allow, t.Name):
		return Refuse("tools.allow", "%s is not in [tools] allow", t.Name)
	case len(p.flags.Tools) > 0 && !slices.Contains(p.flags.Tools, t.Name):
		return Refuse("--tool", "%s is not among the tools given with --tool", t.Name)
	case p.Enables(t.Toolset), p.grantsAnywhere(t.Toolset):
		return nil
	}
	return Refuse("toolset", "%s is in the %s toolset, which is off; the operator can add --toolset %[2]s, or run auscult grant %[2]s", t.Name, t.Toolset)
}

// Call judges a call on one host as far as that is possible without touching the host.
func (t *Target) Call(call tool.Call) error {
	if t.refusal != nil {
		return t.refusal
	}
	if request, proposes := call.Proposal(); proposes {
		return t.MayPropose(request)
	}
	if err := t.runsItself(call.Tool.Toolset); err != nil {
		return err
	}
	if err := t.reaches(call); err != nil {
		return err
	}
	for _, path := range call.Paths() {
		check := t.Paths.MayList
		if call.Tool.Toolset == Dev {
			check = t.Paths.Granted // each file below it is judged when it is read
		} else if call.Tool.Risk == tool.Content {
			check = t.Paths.MayRead
		}
		if err := check(path); err != nil {
			return err
		}
	}
	return nil
}
