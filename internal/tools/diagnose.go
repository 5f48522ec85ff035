package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/diagnose"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/inquiry"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

var diagnoseHost = tool.Define(tool.Spec{
	Name:    "diagnose",
	Summary: "Find what is wrong with a host, and why.",
	Details: "Checks units, storage, CPU, memory, processes, network and logs in one call. " +
		"Each finding is a cause, with its evidence, effects, a remedy and the calls that confirm it.",
	Risk: tool.State,
	Examples: []string{
		"--host web1",
		"--port 8080 # why can nobody reach it?",
		"--since 02:50 --until 03:10 # what happened then?",
		"--fail-on critical # exit 3 on such a finding",
	},
}, runDiagnosis)

type diagnoseQuery struct {
	Unit tool.Unit `json:"unit" help:"Dig into this unit."`
	Port int       `json:"port" min:"1" max:"65535" help:"Dig into this port."`
	Path tool.Path `json:"path" help:"Dig into this path."`
	tool.Window
}

// Diagnosis is the answer of diagnose.
type Diagnosis struct {
	Findings []diagnose.Finding `json:"findings"`
	// Checks counts the rules that had their facts. Skipped names the others, and the gaps say why.
	Checks   int             `json:"checks"`
	Skipped  []string        `json:"skipped,omitempty" text:"-"`
	Silenced int             `json:"silenced,omitempty"`
	Took     measure.Seconds `json:"took"`

	// Mistakes are entries of the setting silence that name no check.
	Mistakes []string `json:"mistakes,omitempty"`
	// Counts is taken before the engine cuts a long answer.
	Counts map[diagnose.Severity]int `json:"counts"`
	// Blind is set when something could not be seen.
	Blind bool `json:"blind,omitempty"`
}

func runDiagnosis(ctx context.Context, h host.Host, q diagnoseQuery) (Diagnosis, error) {
	start := time.Now()
	self, err := h.Self(ctx)
	if err != nil {
		return Diagnosis{}, err
	}
	focus := diagnose.Focus{Unit: string(q.Unit), Port: q.Port, Path: string(q.Path)}
	if focus.Since, focus.Until, err = q.At(self.Now()); err != nil {
		return Diagnosis{}, err
	}
	if err := checkUnitExists(ctx, h, focus); err != nil {
		return Diagnosis{}, err
	}
	out, err := inquiry.Run(ctx, h, self, focus)
	d := Diagnosis{
		Findings: out.Findings, Checks: out.Checks, Skipped: out.Skipped, Silenced: out.Silenced,
		Took: measure.Span(time.Since(start)), Counts: map[diagnose.Severity]int{}, Blind: out.Blind,
	}
	d.Mistakes = unknownSilence(h.Settings().Silence)
	for _, n := range d.Findings {
		d.Counts[n.Severity]++
		for _, next := range n.Next {
			next.Args[tool.HostArg] = h.Name()
		}
	}
	return d, err
}

func unknownSilence(silence []string) (mistakes []string) {
	var ids []string
	for _, rule := range diagnose.Rules() {
		ids = append(ids, rule.ID)
	}
	for _, entry := range silence {
		if id, _, _ := strings.Cut(entry, ":"); !slices.Contains(ids, id) {
			mistakes = append(mistakes, fmt.Sprintf("silence names no finding %q%s", id, status.Closest(id, ids)))
		}
	}
	return mistakes
}

// checkUnitExists refuses a mistyped name. A unit that failed in the past may be gone by now.
func checkUnitExists(ctx context.Context, h host.Host, focus diagnose.Focus) error {
	if focus.Unit == "" || !focus.Since.IsZero() || !focus.Until.IsZero() {
		return nil
	}
	units, err := collect.Units(ctx, h, host.Manager{}, focus.Unit)
	if err == nil && (len(units) == 0 || units[0].Load == "not-found" && units[0].Active == "inactive") {
		return noSuchUnit(ctx, h, host.Manager{}, focus.Unit)
	}
	return err
}

// Reaches implements tool.Graded.
func (d *Diagnosis) Reaches(severity string) bool {
	return d.Counts[diagnose.Critical] > 0 || d.Counts[diagnose.Severity(severity)] > 0
}

// Lay implements tool.Layout.
func (d *Diagnosis) Lay(p tool.Printer) {
	p.Headline(d.headline())
	for _, n := range d.Findings {
		p.Section(severityTone(n.Severity), string(n.Severity), n.Title, n.ID)
		for _, line := range n.Lines() {
			p.Line(line[0], line[1])
		}
		for _, next := range n.Next {
			p.Next(next)
		}
	}
	for _, mistake := range d.Mistakes {
		p.Section(tool.Plain, "note", mistake, "")
	}
	if len(d.Skipped) > 0 {
		p.Section(tool.Plain, "not run", strings.Join(d.Skipped, " "), "")
	}
}

func severityTone(s diagnose.Severity) tool.Tone {
	return map[diagnose.Severity]tool.Tone{diagnose.Critical: tool.Alarm, diagnose.Warning: tool.Caution}[s]
}

func (d *Diagnosis) headline() string {
	parts := []string{
		fmt.Sprintf("%d critical", d.Counts[diagnose.Critical]),
		measure.Count(d.Counts[diagnose.Warning], "warning", "warnings"),
		fmt.Sprintf("%d info", d.Counts[diagnose.Info]),
		fmt.Sprintf("%d silenced", d.Silenced),
	}
	parts = slices.DeleteFunc(parts, func(part string) bool { return strings.HasPrefix(part, "0 ") })
	if calm := "no fault found"; !d.Reaches(string(diagnose.Warning)) {
		if d.Blind {
			calm += " in what could be seen"
		}
		parts = slices.Insert(parts, 0, calm)
	}
	checks := measure.Count(d.Checks+len(d.Skipped), "check", "checks")
	if len(d.Skipped) > 0 {
		checks = fmt.Sprintf("%d of %s", d.Checks, checks)
	}
	return fmt.Sprintf("%s (%s, %.1f s)", strings.Join(parts, ", "), checks, float64(d.Took))
}
