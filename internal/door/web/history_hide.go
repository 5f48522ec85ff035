package web

import (
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/tool"
)

// hiddenMark stands for what a person may not see. A search is held against the record as it is shown.
const hiddenMark = "[hidden]"

// viewRecord takes out of a record what the person's roles could not have fetched.
func (v *visit) viewRecord(r *audit.Record) bool {
	t, mayRead := v.console.tool(r.Tool), v.roles.May(config.Administer) || r.User == v.caller.User
	isChange := t != nil && t.Risk == tool.Change || strings.HasPrefix(r.Tool, "change ") || slices.Contains([]string{"approve", "undo", "reject"}, r.Tool)
	switch {
	case isChange:
		mayRead = v.mayReadChanges(r.Host)
	case t != nil && r.Decision == "allow":
		mayRead = r.Kind != audit.Outcome || v.engine.CouldFetch(*r)
	}
	if mayRead {
		return true
	}
	// A program's arguments hold names that an earlier step read from the host.
	if r.OutputHash, r.Paths, r.Programs = "", nil, nil; r.Excerpt != "" {
		r.Excerpt = hiddenMark
	}
	if strings.HasPrefix(r.Rule, "reviewer") {
		r.Rule = "reviewer"
	}
	for i, arg := range r.Args { // an edit quotes its file
		if r.Tool == editPolicy || isChange && !slices.Contains([]string{"id", tool.HostArg, "path", "unit", "action"}, arg.Name) {
			r.Args[i].Value = hiddenMark
		}
	}
	return true
}

// mayReadChanges needs one host, where a refused request may name none or several. It needs every path too,
// since not each record of a change names its file.
func (v *visit) mayReadChanges(host string) bool {
	_, listed := v.console.server.Config().Hosts[host]
	rules := v.engine.Policy()
	return listed && rules.MayApprove(host) == nil && !rules.DeniesAnyPath(host)
}
