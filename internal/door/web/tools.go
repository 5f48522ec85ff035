package web

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

// argPrefix sets a tool's arguments apart from the form's own fields.
const argPrefix = "arg."

func (c *Console) toolRoutes() []route {
	return []route{
		{"GET /console", member, c.toolPage},
		{"GET /console/hosts", member, c.suggestHosts},
		{"POST /call", member, c.callTool},
	}
}

// input is one argument in a form.
type input struct {
	tool.Arg
	Value string
}

// Long reports whether it holds a file's or a script's text.
func (in input) Long() bool {
	return slices.Contains([]string{"content", "old_text", "new_text", "script"}, in.Name)
}

type toolset struct {
	Name  string
	Tools []*tool.Tool
}

// toolPage shows a tool's form, which the query may fill in but never sends.
func (c *Console) toolPage(v *visit) error {
	rules := v.engine.Policy()
	page := struct {
		Sets   []toolset
		Tool   *tool.Tool
		Host   string
		Inputs []input
	}{Host: v.field(tool.HostArg)}
	for _, t := range rules.Tools() {
		name := cmp.Or(t.Toolset, "tools")
		i := slices.IndexFunc(page.Sets, func(s toolset) bool { return s.Name == name })
		if i < 0 {
			i, page.Sets = len(page.Sets), append(page.Sets, toolset{Name: name})
		}
		if page.Sets[i].Tools = append(page.Sets[i].Tools, t); page.Tool == nil && t.Name == cmp.Or(v.field("tool"), t.Name) {
			page.Tool = t
		}
	}
	if page.Tool == nil {
		return status.Errorf(status.NotFound, "your roles allow no such tool")
	}
	if hosts := rules.Inventory(); len(hosts) == 1 {
		page.Host = cmp.Or(page.Host, hosts[0].Name)
	}
	for _, arg := range page.Tool.Args {
		if arg.Name != "cursor" { // an answer offers its own next page
			page.Inputs = append(page.Inputs, input{arg.Within(rules.Limits.Rows), v.r.FormValue(arg.Name)})
		}
	}
	return v.page("tools", page.Tool.Name, page)
}

// suggestHosts lists the names that a field for hosts offers, once the person has entered it.
func (c *Console) suggestHosts(v *visit) error {
	var names []string
	groups := map[string]bool{}
	for _, t := range v.engine.Policy().Inventory() {
		names = append(names, t.Name)
		for _, group := range t.Groups {
			groups["@"+group] = true
		}
	}
	return v.fragment("options", append(slices.Sorted(maps.Keys(groups)), names...))
}

func (c *Console) callTool(v *visit) error {
	var args []tool.Field
	for _, key := range slices.Sorted(maps.Keys(v.r.PostForm)) {
		name, isArg := strings.CutPrefix(key, argPrefix)
		for _, value := range v.r.PostForm[key] {
			if isArg && value != "" {
				args = append(args, tool.Field{Name: name, Value: value})
			}
		}
	}
	return v.fragment("answer", c.answerOf(args, v.call(v.field("tool"), args...)))
}
