package tools

import (
	"cmp"

	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs/pattern"
	"github.com/auscult/auscult/internal/logs/stamp"
	"github.com/auscult/auscult/internal/tool"
)

func levelTone(level stamp.Level) tool.Tone {
	switch {
	case level >= stamp.Error:
		return tool.Alarm
	case level == stamp.Warning:
		return tool.Caution
	}
	return tool.Plain
}

func verdictOf(entries []tool.Entry, things string) (string, []tool.Entry) {
	if len(entries) == 0 {
		return "with no " + things, nil
	}
	return "with " + things, entries
}

// Tally implements tool.Tallied.
func (l *logPatterns) Tally() (string, []tool.Entry) {
	entries := make([]tool.Entry, len(l.Rows))
	for i, row := range l.Rows {
		level := stamp.Named([]byte(row.Level))
		e := tool.Entry{
			Key: level.String() + ":" + row.Pattern, Wildcard: pattern.Wildcard, Rank: int64(levelTone(level)), Count: row.Count,
			Tone: levelTone(level), Label: level.String(), Title: row.Pattern, Tag: row.Trend,
			Lines: [][2]string{{"e.g.", row.Example}},
		}
		if row.Exception != "" {
			e.Lines = append(e.Lines, [2]string{"threw", row.Exception})
		}
		entries[i] = e
	}
	return verdictOf(entries, "lines")
}

// Tally implements tool.Tallied: lines of logs fold that differ only in their numbers. In other
// files, such as settings, the number or the file's name is the very difference that is looked for.
func (l *logHits) Tally() (string, []tool.Entry) {
	entries := make([]tool.Entry, len(l.Rows))
	for i, hit := range l.Rows {
		tone := levelTone(stamp.Named([]byte(hit.Level)))
		e := tool.Entry{Key: tool.Shape(hit.Text, ""), Rank: int64(tone), Count: hit.Count, Tone: tone, Label: cmp.Or(hit.Level, "line"), Title: hit.Text}
		if hit.Time.IsZero() && !linux.Within(hit.Source, "/var/log") {
			e.Key = hit.Source + "\x00" + hit.Text
		}
		e.Lines = append(e.Lines, [2]string{"in", phrase(", ", hit.Source, clockOf(hit.Time))})
		for _, part := range []struct {
			label string
			lines []string
		}{{"", hit.More}, {"before", hit.Before}, {"after", hit.After}} {
			for _, line := range part.lines {
				e.Lines = append(e.Lines, [2]string{part.label, line})
			}
		}
		entries[i] = e
	}
	verdict, entries := verdictOf(entries, "matches")
	searched := l.coverage()
	entries = append(entries, tool.Entry{Key: "\x00" + tool.Shape(searched, ""), Rank: -1, Label: "searched", Title: searched})
	if l.Note != "" {
		entries = append(entries, tool.Entry{Key: "\x00" + tool.Shape(l.Note, ""), Rank: int64(tool.Alarm) + 1, Label: "note", Title: l.Note})
	}
	return verdict, entries
}

// Tally implements tool.Tallied: an event that hosts share is listed at its latest time, newest first.
func (e *events) Tally() (string, []tool.Entry) {
	entries := make([]tool.Entry, len(e.Rows))
	for i, event := range e.Rows {
		at := cmp.Or(event.Last, event.Time)
		entries[i] = tool.Entry{
			Key: string(event.Kind) + " " + event.Unit + " " + tool.Shape(event.Text, ""), Rank: at.Unix(), Count: max(event.Count, 1),
			Label: string(event.Kind), Title: event.Text, Tag: clockOf(at),
		}
	}
	return verdictOf(entries, "events")
}
