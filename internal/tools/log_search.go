package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/logs/stamp"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

var logSearch = tool.Define(tool.Spec{
	Name:    "log_search",
	Summary: "Find log lines, newest first; without a filter, the tail.",
	Details: "Reads the journal unless given a path or container. A stack trace stays with its first line, and repeats fold into a count.",
	Risk:    tool.Content,
	Rows:    50,
	Examples: []string{
		"--unit nginx --level error --since 2h",
		"--path /var/log/nginx/access.log --regex '\" 5\\d\\d ' --exclude healthz",
		"--path /var/log --match 'no space left' --context 3  # every log there, archives too",
		"--kernel --boot -1  # the end of the previous boot",
	},
}, searchLog)

type logQuery struct {
	logSource
	Context int `json:"context" max:"20" help:"Lines on each side."`
	tool.Page
}

type logHits struct {
	tool.Table[logs.Hit]
	Stopped logs.Stop `json:"stopped"`
	// Files is what was read of each file. For another source, Searched names it and BackTo is how far it was read.
	Files    []logs.Coverage `json:"files,omitempty"`
	Searched string          `json:"searched,omitempty"`
	BackTo   time.Time       `json:"back_to,omitzero"`
	Since    time.Time       `json:"since,omitzero"`
	Until    time.Time       `json:"until,omitzero"`
	Note     string          `json:"note,omitempty"`
}

func searchLog(ctx context.Context, h host.Host, args logQuery) (logHits, error) {
	self, err := h.Self(ctx)
	if err != nil {
		return logHits{}, err
	}
	q, err := args.query(self)
	if err != nil {
		return logHits{}, err
	}
	q.Context, q.Limit, q.Cursor = args.Context, int(args.Limit), string(args.Cursor)
	hits := logHits{Since: q.Since, Until: q.Until}
	var found logs.Found
	switch {
	case args.Path != "":
		found, err = searchFiles(ctx, h, args.Path, q)
	case args.Container != "":
		found, hits.Searched, err = searchContainer(ctx, h, self, args.Container, q)
	default:
		hits.Searched = args.journalName()
		found, err = searchJournal(ctx, h, self, args.logSource, q)
	}
	if err != nil {
		return hits, err
	}
	if found.Stopped == logs.AtDeadline {
		h.Missed("older lines", fmt.Errorf("%w; the cursor goes on from there", logs.ErrOutOfTime))
	}
	hits.Rows, hits.Total, hits.Stopped, hits.Files, hits.Note = found.Hits, tool.Unknown, found.Stopped, found.Files, found.Note
	if !found.BackTo.IsZero() {
		hits.BackTo = found.BackTo.In(self.Zone)
	}
	if found.Stopped == logs.AtEnd && args.Cursor == "" {
		hits.Total = len(found.Hits)
	}
	hits.After = func(shown int) tool.Resume { return tool.Resume{Cursor: tool.Cursor(found.After(shown))} }
	return hits, nil
}

func searchFiles(ctx context.Context, h host.Host, path tool.Path, q logs.Query) (logs.Found, error) {
	files, err := logFiles(ctx, h, path)
	if err != nil {
		return logs.Found{}, err
	}
	return files.Search(ctx, q)
}

func searchJournal(ctx context.Context, h host.Host, self host.Self, s logSource, q logs.Query) (logs.Found, error) {
	found, err := journalEntries(h, self, s, q.Level).Search(ctx, q)
	if s.Unit == "" && !s.Kernel && q.Level > stamp.Info {
		found.Note = `this goes by journal priority, and what a service prints is all "info"; with a unit, the level in the text counts too`
	}
	if exit, ok := errors.AsType[*host.ExitError](err); ok && s.Boot != "" && strings.Contains(exit.Stderr, "boot") {
		return found, status.Errorf(status.NotFound,
			"the journal on %s has no boot %s; it keeps earlier boots only if /var/log/journal exists, and only while it has room", h.Name(), s.Boot)
	}
	if err == nil && len(found.Hits) == 0 && q.Cursor == "" {
		err = s.checkJournal(ctx, h)
	}
	return found, err
}

// Lay implements tool.Layout.
func (l *logHits) Lay(p tool.Printer) {
	matches, heading := 0, ""
	for i, hit := range l.Rows {
		matches += hit.Count
		label, title, text := "in", hit.Source, hit.Text
		if l.Searched != "" {
			label, title, text = "on", hit.Time.Format("2006-01-02 MST"), entryText(hit)
		}
		if title != heading {
			p.Section(tool.Plain, label, title, "")
		} else if i > 0 && len(hit.After)+len(l.Rows[i-1].Before) > 0 {
			p.Line("--", "")
		}
		heading = title
		layHit(p, hit, text)
	}
	if matches > 0 {
		p.Headline(measure.Count(matches, "match", "matches") + ", newest first")
	}
	p.Section(tool.Plain, "searched", l.coverage(), "")
	if l.Note != "" {
		p.Section(tool.Plain, "note", l.Note, "")
	}
}

func entryText(hit logs.Hit) string {
	level := ""
	if stamp.Named([]byte(hit.Level)) >= stamp.Warning {
		level = hit.Level + " "
	}
	return hit.Time.Format(time.TimeOnly) + " " + level + hit.Source + ": " + hit.Text
}

// layHit writes a record, with its context, in the order that it was logged.
func layHit(p tool.Printer, hit logs.Hit, text string) {
	mark := ""
	if len(hit.Before)+len(hit.After) > 0 {
		mark = ">"
	}
	if hit.Count > 1 {
		mark += fmt.Sprintf("%d×", hit.Count)
		if layout := time.TimeOnly; !hit.First.IsZero() {
			if hit.First.Format(time.DateOnly) != hit.Time.Format(time.DateOnly) {
				layout = time.DateTime
			}
			text += "  (first at " + hit.First.Format(layout+" MST") + ")"
		}
	}
	for _, line := range hit.Before {
		p.Line("", line)
	}
	p.Line(mark, text)
	for _, line := range hit.More {
		p.Line("|", line)
	}
	for _, line := range hit.After {
		p.Line("", line)
	}
}

func (l *logHits) coverage() string {
	text := l.Searched
	switch {
	case text == "":
		text = filesCovered(l.Files)
	case !l.BackTo.IsZero():
		text += ", back to " + measure.Clock(l.BackTo)
	}
	if !l.Since.IsZero() {
		text += "; since " + measure.Clock(l.Since)
	}
	if !l.Until.IsZero() {
		text += "; until " + measure.Clock(l.Until)
	}
	if l.Stopped == logs.AtFlood {
		text += "; stopped in a flood of repeats"
	}
	return text
}

// filesCovered names a few files, and sums up many.
func filesCovered(files []logs.Coverage) string {
	const named = 4
	var parts []string
	var whole, rest, binary int
	var wholeSize, restSize measure.Bytes
	for _, f := range files {
		switch {
		case f.Part == logs.Binary:
			binary++
		case len(files) > named && f.Part != logs.Some:
			whole, wholeSize = whole+1, wholeSize+f.Read
		case len(parts) == named:
			rest, restSize = rest+1, restSize+f.Read
		default:
			parts = append(parts, fileCovered(f))
		}
	}
	if rest > 0 {
		parts = append(parts, fmt.Sprintf("part of %d more (%s)", rest, restSize))
	}
	if whole > 0 {
		parts = append(parts, fmt.Sprintf("%s to the end (%s)", measure.Count(whole, "file", "files"), wholeSize))
	}
	if binary > 0 {
		parts = append(parts, "not "+measure.Count(binary, "binary file", "binary files"))
	}
	if len(parts) == 0 {
		return "no file"
	}
	return strings.Join(parts, ", ")
}

func fileCovered(f logs.Coverage) string {
	switch {
	case f.Part == logs.All:
		return fmt.Sprintf("%s (all %s)", f.Path, f.Size)
	case f.Part == logs.InWindow:
		return fmt.Sprintf("%s (the window: %s of %s)", f.Path, f.Read, f.Size)
	case f.Part == logs.Rest:
		return fmt.Sprintf("%s (the rest)", f.Path)
	case !f.BackTo.IsZero():
		return fmt.Sprintf("%s (%s of %s, back to %s)", f.Path, f.Read, f.Size, measure.Clock(f.BackTo))
	case f.Read == 0:
		return fmt.Sprintf("%s (in part)", f.Path)
	}
	return fmt.Sprintf("%s (%s of %s)", f.Path, f.Read, f.Size)
}
