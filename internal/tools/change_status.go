package tools

import (
	"context"

	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/diagnose"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/tool"
)

var changeStatus = tool.DefineService(tool.Spec{
	Name:     "change_status",
	Summary:  "Show where this caller's proposals stand, and which findings went away once one was applied.",
	Risk:     tool.State,
	Toolset:  change.Toolset,
	Rows:     20,
	Examples: []string{"# the latest", "--id k3v7q2mzx4"},
}, showChanges)

type changeQuery struct {
	ID change.ID `json:"id" help:"One proposal; without it, the latest."`
	tool.Page
}

type changeList struct {
	tool.Table[tool.ChangeEntry]
}

func showChanges(ctx context.Context, s tool.Service, q changeQuery) (list changeList, err error) {
	entries, err := s.Changes(ctx, q.ID)
	if err == nil {
		list.Table, err = tool.Paginate(entries, q.Page)
	}
	return list, err
}

// Lay implements tool.Layout.
func (l *changeList) Lay(p tool.Printer) {
	for _, c := range l.Rows {
		p.Section(tool.Plain, string(c.State), c.Title+" on "+c.Host, string(c.ID))
		p.Line("proposed", measure.Clock(c.Created))
		for _, f := range (change.Outcome{Approver: c.Approver, Detail: c.Detail, Output: c.Output}).Facts(c.Recheck) {
			p.Line(f.Label, f.Text)
		}
	}
}

// Checkup implements tool.Diagnosed.
func (d *Diagnosis) Checkup() change.Checkup {
	c := change.Checkup{Skipped: d.Skipped}
	for _, n := range d.Findings {
		if n.Severity != diagnose.Info {
			c.Findings = append(c.Findings, change.Finding{ID: n.ID, Culprit: n.Culprit, Title: n.Title})
		}
	}
	c.Cut = len(c.Findings) < d.Counts[diagnose.Critical]+d.Counts[diagnose.Warning]
	return c
}
