package enginetest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/tool"
)

// samples are values for required arguments, by name, or by "tool.name" where one tool needs its own.
var samples = map[string]string{
	"propose_file_write.content":     "new",
	"propose_file_edit.old_text":     "old",
	"propose_package_change.action":  "install",
	"propose_package_change.package": "cron",
	"propose_script.script":          "true",
	"propose_unit_change.action":     "restart",

	"command":   "uptime",
	"target":    "db.example.com:5432",
	"container": "web",
	"path":      "/var/log/syslog",
	"pid":       "1",
	"script":    "true",
	"unit":      "cron",
}

// Required gives a tool just what it cannot do without, as names and values in turn.
func Required(t testing.TB, of *tool.Tool) []string {
	t.Helper()
	var args []string
	for _, a := range of.Args {
		if !a.Required {
			continue
		}
		value := cmp.Or(samples[of.Name+"."+a.Name], samples[a.Name])
		if value == "" {
			t.Fatalf("%s: no sample for the argument %s", of.Name, a.Name)
		}
		args = append(args, a.Name, value)
	}
	return args
}

// Default leaves out the tools of the opt-in toolsets.
func Default(tools []*tool.Tool) []*tool.Tool {
	return slices.DeleteFunc(slices.Clone(tools), func(t *tool.Tool) bool { return t.Toolset != "" })
}

// EveryToolset is the setting that turns all of the tools on, and lists the sample target.
func EveryToolset(tools []*tool.Tool) string {
	var names []string
	for _, t := range tools {
		if t.Toolset != "" {
			names = append(names, fmt.Sprintf("%q", t.Toolset))
		}
	}
	slices.Sort(names)
	return "probe.targets = ['" + samples["target"] + "']\ntools.toolsets = [" + strings.Join(slices.Compact(names), ", ") + "]"
}
