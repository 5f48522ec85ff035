package engine

import (
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/tool"
)

// CouldFetch reports whether the caller's own call would have shown all that a recorded one did. In doubt it says no.
func (e *Engine) CouldFetch(r audit.Record) bool {
	req := Request{Tool: r.Tool}
	for _, arg := range r.Args {
		if arg.Name != tool.HostArg && arg.Name != "cursor" {
			req.Args = append(req.Args, tool.Field{Name: arg.Name, Value: arg.Value})
		}
	}
	if r.Host != "" {
		req.Args = append(req.Args, tool.Field{Name: tool.HostArg, Value: r.Host})
	}
	j := e.newJob(req)
	if len(r.Clipped) > 0 || e.admit(j) != nil || len(j.targets) > 1 {
		return false
	}
	if len(j.targets) == 0 { // such a tool answers each caller with what is theirs
		return r.User == e.user() && r.Host == ""
	}
	t := j.targets[0]
	return seesAsMuch(j.config, t, r) && showsAsMuch(t.Paths, j.call, r)
}

// seesAsMuch compares the logins, since each account may read files of its own.
func seesAsMuch(c *config.Config, t *policy.Target, r audit.Record) bool {
	own := identity(t.Login)
	if t.Sudo || strings.HasPrefix(own, "root@") {
		return true
	}
	// Where our settings name no user, the record has the one that the host reported. That is ours too, unless a role chose it.
	_, destination, _ := strings.Cut(r.Identity, "@")
	usual := func(role string) bool { return hasRule(r, "role "+role) && c.Role(role).SSHUser == "" }
	return !r.Sudo && (r.Identity == own || destination == own && slices.ContainsFunc(c.RoleNames(), usual))
}

func hasRule(r audit.Record, rule string) bool {
	return slices.Contains(strings.Split(r.Rule, "; "), rule)
}

// showsAsMuch compares the path rules. A record does not name every file behind its answer, so under narrower rules
// only the text of a named path is certain.
func showsAsMuch(p policy.Paths, call tool.Call, r audit.Record) bool {
	named := call.Tool.Risk == tool.Content && len(call.Paths()) > 0 && len(r.Paths) > 0
	mayUse := p.MayList
	if named {
		mayUse = p.MayRead
	}
	if slices.ContainsFunc(r.Paths, func(name string) bool { return mayUse(name) != nil }) {
		return false
	}
	asWide := p.Profile != config.Restricted || hasRule(r, "profile "+string(config.Restricted))
	return !p.DeniedByRole() && (named || asWide && p.Only() == nil)
}
