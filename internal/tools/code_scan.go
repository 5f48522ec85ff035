package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/redact"
	"github.com/auscult/auscult/internal/scan"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

var codeScan = tool.Define(tool.Spec{
	Name:     "code_scan",
	Summary:  "Find security weaknesses in source code with the host's scanners, the worst first.",
	Details:  "Granted paths only. Runs Bandit on Python files; the project's own scanner settings are ignored.",
	Risk:     tool.Content,
	Toolset:  "dev",
	Rows:     25,
	Examples: []string{"--path /srv/app", "--path /srv/app/api.py --severity high"},
}, scanCode)

type scanQuery struct {
	Path     tool.Path `json:"path" required:"true" help:"File or directory."`
	Severity string    `json:"severity" enum:"low,medium,high" help:"This or worse."`
	tool.Page
}

type scanReport struct {
	Path     string         `json:"path"`
	Scanners []scannerState `json:"scanners"`
	tool.Table[scan.Finding]
}

type scannerState struct {
	Name      string `json:"name"`
	Installed bool   `json:"installed"`
	Files     int    `json:"files"`
	Findings  int    `json:"findings"`
	Silenced  int    `json:"silenced,omitempty"`
}

func scanCode(ctx context.Context, h host.Host, q scanQuery) (r scanReport, err error) {
	at, err := h.Granted(ctx, string(q.Path))
	if err != nil {
		return r, err
	}
	scanners := host.Scanners()
	places := make([][]string, len(scanners))
	for i, s := range scanners {
		places[i] = host.Places(s.Name)
	}
	installed, err := collect.FindPrograms(ctx, h, places)
	if err != nil {
		return r, err
	}
	var findings []scan.Finding
	for i, s := range scanners {
		var report scan.Report
		if installed[i] == "" {
			h.Missed("weaknesses in "+s.Suffix+" files", status.Errorf(status.Unavailable, "%s is not installed", s.Name))
		} else if report, err = h.Scan(ctx, s, at); err != nil {
			return r, err
		} else if report.Files == 0 {
			h.Missed("weaknesses in this code", fmt.Errorf("%s reads %s files, and found none", s.Name, s.Suffix))
		}
		r.Scanners = append(r.Scanners, scannerState{s.Name, installed[i] != "", report.Files, len(report.Findings), report.Silenced})
		findings = append(findings, report.Findings...)
	}
	findings = slices.DeleteFunc(findings, func(f scan.Finding) bool { return scan.Rank(f.Severity) > scan.Rank(q.Severity) })
	slices.SortFunc(findings, func(a, b scan.Finding) int {
		return cmp.Or(scan.Rank(a.Severity)-scan.Rank(b.Severity), scan.Rank(a.Confidence)-scan.Rank(b.Confidence),
			cmp.Compare(a.Path, b.Path), a.Line-b.Line, cmp.Compare(a.Rule, b.Rule))
	})
	r.Path = at.Path
	if r.Table, err = tool.Paginate(findings, q.Page); err != nil {
		return r, err
	}
	for some := range slices.Chunk(r.Rows, 32) {
		jobs := make([]func() error, len(some))
		for i := range some {
			jobs[i] = func() error { h.Missed("lines of "+some[i].Path, addSnippet(ctx, h, &some[i])); return ctx.Err() }
		}
		if err := collect.Together(jobs...); err != nil {
			return r, err
		}
	}
	return r, nil
}

// addSnippet reads the line as file_read would, so that it is redacted with what surrounds it.
func addSnippet(ctx context.Context, h host.Host, f *scan.Finding) error {
	if f.Secret {
		f.Snippet = redact.Mark
		return nil
	}
	file, err := h.Open(ctx, f.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	part, err := file.Read(ctx, max(f.Line, 1), 1)
	if len(part.Lines) > 0 {
		f.Snippet = strings.TrimSpace(part.Lines[0].Text)
	}
	return err
}

// Lay implements tool.Layout.
func (r *scanReport) Lay(p tool.Printer) {
	p.Headline(r.Path + ", " + measure.Count(r.Total, "finding", "findings"))
	p.Fields(r.Scanners)
	for _, f := range r.Rows {
		level, tone := "low", tool.Plain
		switch f.Severity {
		case "high":
			level, tone = "high", tool.Alarm
		case "medium":
			level, tone = "medium", tool.Caution
		}
		p.Section(tone, level, fmt.Sprintf("%s:%d", f.Path, f.Line), "")
		p.Line(f.Scanner+" "+f.Rule, f.Message+" ("+f.Confidence+" confidence)")
		p.Line("code", shorten(f.Snippet, 200))
	}
}
