package policy

import (
	"slices"
	"time"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/tool"
)

// Grant turns a toolset on for some hosts. It opens nothing that a deny, an allow list or a role closes.
type Grant struct {
	Toolset  string    `json:"toolset"`
	Hosts    []string  `json:"hosts"`
	Approver string    `json:"approver"`
	Expires  time.Time `json:"expires"`
}

// Granting is the policy under other grants, which the caller has verified. It is p itself if they are the same.
func (p *Policy) Granting(grants []Grant) *Policy {
	// A grant that changes nothing for this caller is no news to its client.
	grants = slices.DeleteFunc(slices.Clone(grants), func(g Grant) bool {
		return p.Enables(g.Toolset) || !p.flags.Person && !slices.ContainsFunc(p.inventory, func(t *Target) bool { return slices.Contains(g.Hosts, t.Name) })
	})
	if slices.EqualFunc(grants, p.grants, func(a, b Grant) bool {
		return a.Toolset == b.Toolset && slices.Equal(a.Hosts, b.Hosts) && a.Approver == b.Approver && a.Expires.Equal(b.Expires)
	}) {
		return p
	}
	next := *p
	next.grants = grants
	return &next
}

// Enables reports whether a toolset is on without a grant.
func (p *Policy) Enables(toolset string) bool {
	return toolset == "" || slices.Contains(p.config.Tools.Toolsets, toolset) || slices.Contains(p.flags.Toolsets, toolset) ||
		toolset == "dev" && p.Profile == config.Developer
}

func (p *Policy) grantsAnywhere(toolset string) bool {
	return slices.ContainsFunc(p.grants, func(g Grant) bool { return g.Toolset == toolset })
}

// UnderGrants marks each host of a call with the grant that allows it there. Target.Call then tells a refusal.
func (p *Policy) UnderGrants(call tool.Call, targets []*Target) []*Target {
	for _, used := range append(call.Borrowed(), call.Tool) {
		if p.Enables(used.Toolset) {
			continue
		}
		targets = slices.Clone(targets)
		for n, t := range targets {
			t = new(*t)
			i := slices.IndexFunc(p.grants, func(g Grant) bool { return g.Toolset == used.Toolset && slices.Contains(g.Hosts, t.Name) })
			if targets[n] = t; i >= 0 {
				t.Grant = &p.grants[i]
			} else if t.refusal == nil {
				t.refusal = Refuse("toolset", "the %s toolset is granted on other hosts, but not on %s; a person can run auscult grant %[1]s --host %[2]s", used.Toolset, t.Name)
			}
		}
	}
	return targets
}

// NeedsGrant reports whether only a grant could allow a call of a tool with these arguments.
func (p *Policy) NeedsGrant(name string, args []tool.Field) bool {
	return slices.ContainsFunc(p.tools, func(t *tool.Tool) bool {
		return t.Name == name && (!p.Enables(t.Toolset) || slices.ContainsFunc(args, func(f tool.Field) bool {
			return t.Borrows[f.Name] != nil && !p.Enables(t.Borrows[f.Name].Toolset)
		}))
	})
}

// Grantable resolves the hosts of a grant, and refuses one that could never be used.
func (p *Policy) Grantable(toolset, hosts string) ([]*Target, error) {
	var toolsets []string
	for _, t := range p.tools {
		if t.Toolset != "" {
			toolsets = append(toolsets, t.Toolset)
		}
	}
	if err := allKnown("toolset", []string{toolset}, toolsets); err != nil {
		return nil, err
	}
	targets, err := p.Hosts(hosts)
	for i := 0; i < len(targets) && err == nil; i++ {
		if err = targets[i].runsItself(toolset); err == nil {
			err = p.MayApprove(targets[i].Name)
		}
	}
	return targets, err
}
