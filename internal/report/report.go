// Package report writes one host's state as a single file for a ticket. It holds only what tools
// answered, so it is redacted as they are, and host text in it stays text.
package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/chart"
	"github.com/auscult/auscult/internal/diagnose"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/render"
	"github.com/auscult/auscult/internal/tool"
)

// Report is the answers of one host.
type Report struct {
	Host, Version                                          string
	Made                                                   time.Time
	Diagnosis, System, Disks, Processes, History, Timeline tool.Result
}

// page is a format. Its methods take host text, except for headings.
type page interface {
	heading(text string)
	paragraph(text string)
	// block is preformatted text.
	block(text string)
	finding(f diagnose.Finding, lines [][2]string)
	table(header []string, rows [][]string)
	meters(gauges []chart.Gauge)
	charts(series []chart.Series, asText string)
}

// text is a result as the CLI shows it, less its gaps, which the report gathers in one place.
func text(r tool.Result) string {
	r.Gaps = nil
	return render.Result(r, render.Style{Person: true})
}

func (r Report) write(p page) {
	headline, _, _ := strings.Cut(text(r.Diagnosis), "\n")
	p.paragraph(headline)
	if findings := tool.View[struct{ Findings []diagnose.Finding }](r.Diagnosis).Findings; len(findings) > 0 {
		p.heading("Findings")
		for _, f := range findings {
			p.finding(f, findingLines(f))
		}
	}
	if gaps := r.gaps(); len(gaps) > 0 {
		p.heading("Not seen")
		p.table([]string{"What", "Why"}, gaps)
	}
	p.heading("Key figures")
	p.block(text(r.System))
	p.meters(chart.Disks(r.Disks))
	p.block(text(r.Disks))
	p.block(text(r.Processes))
	p.heading("History")
	p.charts(chart.History(r.History), text(r.History))
	p.heading("Timeline")
	headline, _, _ = strings.Cut(text(r.Timeline), "\n")
	p.paragraph(headline)
	var rows [][]string
	for _, e := range tool.View[tool.Table[linux.Event]](r.Timeline).Rows {
		if e.Count > 1 {
			e.Text = fmt.Sprintf("%d× %s", e.Count, e.Text)
		}
		if e.Own {
			e.Source += "; Auscult's own"
		}
		rows = append(rows, []string{e.Time.Format(time.DateTime), string(e.Kind), e.Text, e.Source})
	}
	if len(rows) > 0 {
		p.table([]string{"Time", "Kind", "Event", "Source"}, rows)
	}
}

func findingLines(f diagnose.Finding) [][2]string {
	lines := f.Lines()
	for _, next := range f.Next {
		lines = append(lines, [2]string{"next", render.CommandLine(next)})
	}
	return lines
}

func (r Report) gaps() (rows [][]string) {
	seen := map[tool.Gap]bool{}
	for _, result := range []tool.Result{r.Diagnosis, r.System, r.Disks, r.Processes, r.History, r.Timeline} {
		for _, gap := range result.Gaps {
			if !seen[gap] {
				seen[gap], rows = true, append(rows, []string{gap.What, gap.Why})
			}
		}
	}
	return rows
}

func (r Report) credit() string {
	return "Made by Auscult " + r.Version + " at " + measure.Clock(r.Made) + ". Secrets that it recognised are redacted; read it before you share it."
}
