package tools

import (
	"strings"

	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/tool"
)

// Lay implements tool.Layout.
func (v *unitView) Lay(p tool.Printer) {
	headline := v.Unit + " is " + v.Active
	if v.Sub != v.Active {
		headline += " (" + v.Sub + ")"
	}
	p.Headline(phrase(" since ", headline, clockOf(v.Since)))
	lineIf(p, "about", v.Description)
	if v.Load != "loaded" {
		p.Line("load", phrase(": ", v.Load, v.LoadError))
	}
	if v.Result != "success" {
		lineIf(p, "result", phrase(": ", v.Result, v.Ended))
	} else {
		lineIf(p, "last run", v.Ended)
	}
	lineIf(p, "says", v.StatusText)
	if v.Restarts > 0 || v.Restart != "" && v.Restart != "no" {
		p.Line("restart", phrase(", ", v.Restart, measure.Count(v.Restarts, "restart", "restarts")+" so far"))
	}
	lineIf(p, "file", phrase(", ", v.File, v.FileState))
	lineIf(p, "drop-ins", few(v.DropIns))
	if v.NeedsReload {
		p.Line("stale", "its files changed, and systemd still uses the old ones until a daemon-reload")
	}
	lineIf(p, "runs", phrase(", ", labelled("type", v.Type), labelled("as", v.User), labelled("in", v.Directory), labelled("main pid", nonZero(v.MainPID))))
	for _, command := range v.Commands {
		p.Line("command", command)
	}
	lineIf(p, "variables", phrase("; ", few(v.Variables), labelled("from", few(v.EnvironmentFiles))))
	lineIf(p, "sandbox", strings.Join(v.Sandbox, "; "))
	lineIf(p, "listens", few(v.Listen))
	lineIf(p, "schedule", phrase("; ", few(v.Schedule), labelled("next", clockOf(v.NextRun)), labelled("last", clockOf(v.LastRun))))
	v.Usage.lay(p)
	lineIf(p, "requires", few(v.Requires))
	lineIf(p, "wants", few(v.Wants))
	lineIf(p, "needed by", few(v.NeededBy))
	lineIf(p, "triggers", few(v.Triggers))
	lineIf(p, "trigger", few(v.TriggeredBy))
	if len(v.Log) > 0 {
		p.Section(tool.Plain, "log", "the last lines, oldest first", "")
		p.Fields(&v.Log)
	}
}
