package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/python"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

var pythonEnvAudit = tool.Define(tool.Spec{
	Name:     "python_env_audit",
	Summary:  "List a Python virtual environment's distributions, and what is missing, conflicting or duplicated.",
	Details:  "Granted paths only. Reads metadata and runs no Python.",
	Risk:     tool.Content,
	Toolset:  "dev",
	Rows:     100,
	Examples: []string{"--path /srv/app/.venv", "--path /srv/app/.venv --match django"},
}, auditPython)

type pythonQuery struct {
	Path  tool.Path   `json:"path" required:"true" help:"The environment, or a project with .venv or venv."`
	Match tool.Search `json:"match" help:"Text in the names to list."`
	tool.Page
}

type pythonReport struct {
	Path      string           `json:"path"`
	Python    string           `json:"python" mask:"version"`
	Installed int              `json:"installed"`
	Found     int              `json:"problems_found"`
	Problems  []python.Problem `json:"problems"`
	// InterpreterGone is set when bin/python leads nowhere, as after an upgrade of the system's Python.
	InterpreterGone bool `json:"interpreter_gone,omitempty"`
	tool.Table[distribution]
}

type distribution struct {
	Name    string `json:"name"`
	Version string `json:"version" mask:"version"`
}

func auditPython(ctx context.Context, h host.Host, q pythonQuery) (r pythonReport, err error) {
	env, err := collect.ReadVirtualEnv(ctx, h, string(q.Path))
	if err != nil {
		return r, err
	}
	interpreter, err := h.Stat(ctx, host.Follow, env.Path+"/bin/python")
	if err != nil {
		return r, err
	}
	audit := python.Check(env.Sites, env.Markers)
	for _, why := range audit.Unjudged {
		h.Missed("a requirement", why)
	}
	if env.Partial && slices.ContainsFunc(audit.Problems, func(p python.Problem) bool { return p.Kind == python.Missing }) {
		h.Missed("whether what is listed as missing really is", errors.New("it may be installed where nothing could be read"))
	}
	r = pythonReport{
		Path: env.Path, Python: env.Python, Installed: len(audit.Installed), Found: len(audit.Problems), Problems: audit.Problems,
		InterpreterGone: len(interpreter) == 1 && status.Of(interpreter[0].Err) == status.NotFound,
	}
	var rows []distribution
	for _, d := range audit.Installed {
		if q.Match.In(d.Name) {
			rows = append(rows, distribution{d.Name, d.Version})
		}
	}
	r.Table, err = tool.Paginate(rows, q.Page)
	return r, err
}

// Lay implements tool.Layout.
func (r *pythonReport) Lay(p tool.Printer) {
	p.Headline(fmt.Sprintf("%s, Python %s, %s, %s", r.Path, r.Python,
		measure.Count(r.Installed, "distribution", "distributions"), measure.Count(r.Found, "problem", "problems")))
	if r.InterpreterGone {
		p.Section(tool.Alarm, "broken", "bin/python leads to no interpreter; the environment must be made again", "")
	}
	if len(r.Problems) > 0 {
		p.Section(tool.Caution, "problems", "", "")
		p.Fields(r.Problems)
	}
	if len(r.Rows) > 0 {
		p.Section(tool.Plain, "installed", "", "")
		p.Fields(r.Rows)
	}
}
