package policy

import (
	"cmp"
	"slices"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/tool"
)

// noRole is the rule behind a call that nothing allows.
const noRole = "no role"

func (r role) hasHost(t *Target) bool {
	return r.Deny && r.Hosts == nil || slices.ContainsFunc(r.Hosts, func(entry string) bool { return config.NamesHost(entry, t.Name, t.Groups) })
}

func (r role) approves(t *Target) bool { return slices.Contains(r.May, config.Approve) && r.hasHost(t) }

func (r role) hasTool(t *tool.Tool) bool {
	set := config.DefaultTools
	if t.Toolset != "" {
		set = "@" + t.Toolset
	}
	switch {
	case r.Deny && r.Tools == nil:
		return r.May == nil || r.Paths != nil // a denial of just permissions leaves the tools
	case r.Tools == nil:
		return t.Toolset == "" && r.Hosts != nil
	}
	// Whoever may name a host may learn its name.
	return slices.Contains(r.Tools, t.Name) || slices.Contains(r.Tools, set) || slices.Contains(r.Tools, "*") ||
		t.Name == "host_list" && !r.Deny && len(r.Tools) > 0
}

// granting gives the roles that allow a tool on a host. The host is nil for a tool that takes none.
func (rs *Roles) granting(t *tool.Tool, on *Target) ([]role, error) {
	for _, r := range rs.deny {
		if r.Paths == nil && r.hasTool(t) && (r.Hosts == nil || on != nil && r.hasHost(on)) {
			return nil, Refuse(r.rule(), "the role %s denies %s", r.name, callName(t, on))
		}
	}
	var granting []role
	for _, r := range rs.allow {
		if r.hasTool(t) && (on == nil || r.hasHost(on)) {
			granting = append(granting, r)
		}
	}
	if len(granting) == 0 {
		return nil, Refuse(noRole, "none of this caller's roles allows %s", callName(t, on))
	}
	return granting, nil
}

func callName(t *tool.Tool, on *Target) string {
	if on == nil {
		return t.Name
	}
	return t.Name + " on " + on.Name
}

// takeRoles leaves in the inventory the hosts where the caller may do something, and settles its tools.
func (p *Policy) takeRoles(id Identity) {
	p.roles, p.withheld = new(RolesOf(p.config, id)), map[string]error{}
	usable := map[*Target][]role{}
	for _, t := range p.tools {
		_, err := p.roles.granting(t, nil)
		// With no host at all, a call had better say that.
		if t.OnHost && err == nil && len(p.inventory) > 0 {
			err = Refuse(noRole, "none of this caller's roles allows %s on any host", t.Name)
			for _, target := range p.inventory {
				if roles, refused := p.roles.granting(t, target); refused == nil {
					usable[target], err = append(usable[target], roles...), nil
				}
			}
		}
		p.withheld[t.Name] = err
	}
	for _, t := range p.inventory {
		for _, r := range p.roles.allow {
			if r.approves(t) && p.MayApprove(t.Name) == nil {
				usable[t] = append(usable[t], r)
			}
		}
	}
	p.inventory = slices.DeleteFunc(p.inventory, func(t *Target) bool { return usable[t] == nil })
	// Until a call picks its role, a host shows what its roles do together.
	for _, t := range p.inventory {
		if roles := usable[t]; !slices.ContainsFunc(roles, func(r role) bool { return r.Paths == nil }) {
			var paths []string
			for _, r := range roles {
				paths = append(paths, r.Paths...)
			}
			slices.Sort(paths)
			t.Paths.Caller = only(slices.Compact(paths))
		}
	}
}

// For gives a call's hosts as the caller's roles allow them. On each, one role decides the whole call: its
// paths and its login. Target.Call then tells a refusal.
func (p *Policy) For(call tool.Call, targets []*Target) []*Target {
	if p.roles == nil {
		return targets
	}
	decided := make([]*Target, len(targets))
	for i, t := range targets {
		decided[i] = p.roles.decide(call, *t)
	}
	return decided
}

// decide takes the first role that allows the call. A call that names no path prefers a role that limits none.
func (rs *Roles) decide(call tool.Call, t Target) *Target {
	roles, err := rs.granting(call.Tool, &t)
	borrowed := call.Borrowed()
	for i := 0; i < len(borrowed) && err == nil; i++ {
		_, err = rs.granting(borrowed[i], &t)
		if roles = slices.DeleteFunc(roles, func(r role) bool { return !r.hasTool(borrowed[i]) }); err == nil && len(roles) == 0 {
			err = Refuse(noRole, "no one role of this caller allows both %s and %s", call.Tool.Name, callName(borrowed[i], &t))
		}
	}
	if err != nil {
		t.refusal = err
		return &t
	}
	for _, r := range rs.deny {
		if r.hasHost(&t) && (r.hasTool(call.Tool) || slices.ContainsFunc(borrowed, r.hasTool)) {
			t.Paths = t.Paths.deniedBy(r)
		}
	}
	if i := slices.IndexFunc(roles, func(r role) bool { return r.Paths == nil }); i >= 0 && len(call.Paths()) == 0 {
		return roles[i].on(t)
	}
	for _, r := range roles {
		if under := r.on(t); under.Call(call) == nil {
			return under
		}
	}
	return roles[0].on(t)
}

func (r role) on(t Target) *Target {
	if t.Role, t.Paths.Caller = r.name, nil; r.Paths != nil {
		t.Paths.Caller = only(r.Paths)
		t.Paths.Caller.role = r.name
	}
	if r.Sudo != nil && t.Mode != config.ModeGate {
		t.Sudo = *r.Sudo
	}
	// This machine has no login, and a gate's own account is the only one that leads to it.
	if t.Mode == config.ModeLocal || t.Login != t.Admin {
		return &t
	}
	if r.SSHUser != "" || r.SSHKey != "" {
		t.User, t.Key, t.PasswordEnv = cmp.Or(r.SSHUser, t.User), cmp.Or(r.SSHKey, t.Key), ""
	}
	return &t
}

// RoleFor names the role that allows a tool that takes no host, if the caller has roles.
func (p *Policy) RoleFor(t *tool.Tool) string {
	if p.roles != nil {
		if roles, err := p.roles.granting(t, nil); err == nil {
			return roles[0].name
		}
	}
	return ""
}

// MayApprove refuses a caller of auscult-server whose roles do not let it approve changes to a host.
func (p *Policy) MayApprove(host string) error {
	if p.roles == nil {
		return nil
	}
	t := &Target{Name: host, Groups: p.config.Hosts[host].Groups}
	for _, r := range p.roles.deny {
		if r.hasHost(t) && (slices.Contains(r.May, config.Approve) || r.May == nil && r.Tools == nil && r.Paths == nil) {
			return Refuse(r.rule(), "the role %s denies approving on %s", r.name, host)
		}
	}
	if !slices.ContainsFunc(p.roles.allow, func(r role) bool { return r.approves(t) }) {
		return Refuse(noRole, "none of this caller's roles may approve on %s", host)
	}
	return nil
}

// DeniesPath reports whether a role denies the caller a path, for a tool on a host.
func (p *Policy) DeniesPath(t *tool.Tool, host, name string) bool {
	on := &Target{Name: host, Groups: p.config.Hosts[host].Groups}
	return p.roles != nil && slices.ContainsFunc(p.roles.deny, func(r role) bool {
		return r.hasHost(on) && r.hasTool(t) && Paths{Deny: r.Paths}.NotDenied(name) != nil
	})
}

// DeniesAnyPath reports whether a role denies the caller some path on a host.
func (p *Policy) DeniesAnyPath(host string) bool {
	on := &Target{Name: host, Groups: p.config.Hosts[host].Groups}
	return p.roles != nil && slices.ContainsFunc(p.roles.deny, func(r role) bool { return r.hasHost(on) && r.Paths != nil })
}

// checkRoles checks the tools that roles name.
func checkRoles(c *config.Config, names, toolsets []string) error {
	known := append(slices.Clone(names), "*", config.DefaultTools)
	for _, set := range toolsets {
		known = append(known, "@"+set)
	}
	for _, name := range c.RoleNames() {
		if err := allKnown("tool", c.Roles[name].Tools, known); err != nil {
			return c.Errorf("roles."+name+".tools", "%w", err)
		}
	}
	return nil
}
