package enginetest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/command"
	"github.com/auscult/auscult/internal/render"
	"github.com/auscult/auscult/internal/tool"
)

// samples are what test hosts have, for required arguments: by name, or by "tool.name" where one tool needs its own.
var samples = map[string]string{
	"file_list.path": "/var/log",

	"command":   "uptime",
	"container": "web",
	"path":      "/var/log/syslog",
	"pid":       "1",
	"script":    "true",
	"target":    "db.example.com:5432",
	"unit":      "cron",
}

// Required gives a tool just what it cannot do without, as names and values in turn. An argument
// that has no sample takes its value from the tool's first example.
func Required(t testing.TB, of *tool.Tool) []string {
	t.Helper()
	var args []string
	for _, a := range of.Args {
		if !a.Required {
			continue
		}
		value := cmp.Or(samples[of.Name+"."+a.Name], samples[a.Name], fromExample(of, a.Name))
		if value == "" {
			t.Fatalf("%s: its first example must show the argument %s", of.Name, a.Name)
		}
		args = append(args, a.Name, value)
	}
	return args
}

func fromExample(of *tool.Tool, name string) string {
	if len(of.Examples) == 0 {
		return ""
	}
	flags, _, _ := strings.Cut(of.Examples[0], "# ")
	words, _ := command.Split(flags)
	if i := slices.Index(words, "--"+render.Dashed(name)); i >= 0 && i+1 < len(words) {
		return words[i+1]
	}
	return ""
}

// Default leaves out the tools of the opt-in toolsets.
func Default(tools []*tool.Tool) []*tool.Tool {
	return slices.DeleteFunc(slices.Clone(tools), func(t *tool.Tool) bool { return t.Toolset != "" })
}

// EveryToolset is Toolsets, and lists the sample target.
func EveryToolset(tools []*tool.Tool) string {
	return "probe.targets = ['" + samples["target"] + "']\n" + Toolsets(tools)
}

// Toolsets is the setting that turns all of the tools on.
func Toolsets(tools []*tool.Tool) string {
	var names []string
	for _, t := range tools {
		if t.Toolset != "" {
			names = append(names, fmt.Sprintf("%q", t.Toolset))
		}
	}
	slices.Sort(names)
	return "tools.toolsets = [" + strings.Join(slices.Compact(names), ", ") + "]"
}
