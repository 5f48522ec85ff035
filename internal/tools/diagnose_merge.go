package tools

import (
	"github.com/auscult/auscult/internal/diagnose"
	"github.com/auscult/auscult/internal/tool"
)

// Tally implements tool.Tallied: one finding with one culprit is one entry, on however many hosts.
func (d *Diagnosis) Tally() (string, []tool.Entry) {
	entries := make([]tool.Entry, len(d.Findings))
	for i, n := range d.Findings {
		tone := severityTone(n.Severity)
		entries[i] = tool.Entry{
			Key: n.ID + " " + string(n.Severity) + " " + n.Culprit, Rank: int64(tone),
			Tone: tone, Label: string(n.Severity), Title: n.Title, Tag: n.ID, Lines: n.Lines(), Next: n.Next,
		}
	}
	switch {
	case d.Counts[diagnose.Critical] > 0:
		return "critical", entries
	case d.Counts[diagnose.Warning] > 0:
		return "with warnings", entries
	case d.Blind:
		return "with no fault in what could be seen", entries
	}
	return "with no fault found", entries
}
