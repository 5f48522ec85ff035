// Package checkup examines Auscult's own set-up. A check that could not be made never reads as passed.
package checkup

import (
	"fmt"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/tool"
)

// Status is how a check ended.
type Status string

// The statuses, from the worst.
const (
	Failed  Status = "failed"
	Warning Status = "warning"
	Skipped Status = "skipped"
	OK      Status = "ok"
)

// Check is one finding about the set-up. One that failed or warns has a Fix.
type Check struct {
	Name   string `json:"name"`
	Host   string `json:"host,omitempty"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// Problem words an error of the form "the cause; the way out". The fix is for one that names no way out.
func Problem(name string, status Status, message, fix string) Check {
	if cause, wayOut, ok := strings.Cut(message, "; "); ok {
		message, fix = cause, wayOut
	}
	return Check{Name: name, Status: status, Detail: message, Fix: fix}
}

// On gives the check a host.
func (c Check) On(host string) Check {
	c.Host = host
	return c
}

// Report is a list of checks, redacted and escaped.
type Report struct {
	OK     bool    `json:"ok"`
	Checks []Check `json:"checks"`
}

// NewReport is OK unless a check failed.
func NewReport(checks []Check) Report {
	for i := range checks {
		c := &checks[i]
		c.Detail, c.Fix = engine.Clean(c.Detail), engine.Clean(c.Fix)
	}
	return Report{!slices.ContainsFunc(checks, func(c Check) bool { return c.Status == Failed }), checks}
}

// Lay implements tool.Layout.
func (r Report) Lay(p tool.Printer) {
	counts := map[Status]int{}
	for _, c := range r.Checks {
		counts[c.Status]++
	}
	var parts []string
	for _, status := range []Status{Failed, Warning, Skipped, OK} {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprint(counts[status], " ", status))
		}
	}
	p.Headline(strings.Join(parts, ", "))
	for _, c := range r.Checks {
		title := strings.TrimSpace(c.Host+" "+c.Name) + ": " + c.Detail
		p.Section(map[Status]tool.Tone{Failed: tool.Alarm, Warning: tool.Caution}[c.Status], string(c.Status), title, "")
		if c.Fix != "" {
			p.Line("fix", c.Fix)
		}
	}
}
