package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/logs/pattern"
	"github.com/auscult/auscult/internal/logs/stamp"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/tool"
)

var logSummary = tool.Define(tool.Spec{
	Name:      "log_summary",
	Summary:   "Fold a log into counted patterns, errors first.",
	Details:   "Reads the journal unless given a path or container. With since, marks what is new or surging.",
	Risk:      tool.Content,
	Rows:      25,
	FleetRows: 200,
	Examples: []string{
		"--since 1h  # the whole journal, against the time before",
		"--unit orders-api --level warning",
		"--path /var/log/nginx/access.log --since 15m",
	},
}, summariseLog)

type logSummaryQuery struct {
	logSource
	tool.Page
}

type logPatterns struct {
	tool.Table[logPattern]
	// Lines counts those that the query kept, a stack trace as part of its first line.
	Lines int       `json:"lines"`
	First time.Time `json:"first,omitzero"`
	Last  time.Time `json:"last,omitzero"`
	// ComparedSince is how far back from the window's start the trends look.
	ComparedSince time.Time       `json:"compared_since,omitzero"`
	Histogram     []logBucket     `json:"histogram,omitempty"`
	BucketSeconds measure.Seconds `json:"bucket_seconds,omitempty"`
	// Files is what was read of each file. For another source, Searched says.
	Files    []logs.Coverage `json:"files,omitempty"`
	Searched string          `json:"searched,omitempty"`
}

type logPattern struct {
	Pattern string    `json:"pattern"`
	Count   int       `json:"count"`
	Level   string    `json:"level"`
	First   time.Time `json:"first,omitzero"`
	Last    time.Time `json:"last,omitzero"`
	// Trend is "new", or "surge" with the Factor by which its rate grew.
	Trend     string  `json:"trend,omitempty"`
	Factor    float64 `json:"factor,omitempty"`
	Example   string  `json:"example"`
	Exception string  `json:"exception,omitempty"`
	// File is where the example is, if the source is a directory.
	File string `json:"file,omitempty"`
}

type logBucket struct {
	Start  time.Time `json:"start"`
	Lines  int       `json:"lines"`
	Errors int       `json:"errors"`
}

func summariseLog(ctx context.Context, h host.Host, args logSummaryQuery) (result logPatterns, err error) {
	self, err := h.Self(ctx)
	if err != nil {
		return result, err
	}
	chosen, err := args.query(self)
	if err != nil {
		return result, err
	}
	q := logs.SummaryQuery{Window: chosen.Window, Now: self.Now(), Level: chosen.Level}
	if args.Match != "" || args.Regex != "" || args.Exclude != "" {
		q.Matcher = chosen.Match
	}
	var summary logs.Summary
	var files logs.Files
	if args.Container != "" {
		summary, result.Searched, err = summariseContainer(ctx, h, args.Container, q)
	} else if args.Path == "" {
		summary, result.Searched, err = summariseJournal(ctx, h, args.logSource, q)
	} else if files, err = logFiles(ctx, h, args.Path); err == nil {
		summary, result.Files, err = files.Summarise(ctx, q)
	}
	if err != nil {
		return result, err
	}
	if summary.Dropped > 0 {
		h.Missed("the rarest patterns, of "+measure.Count(summary.Dropped, "line", "lines"),
			errors.New("there are too many kinds of line to keep, so small counts may be too low; narrow them with level, match or since"))
	}
	at := func(nanos int64) time.Time {
		if nanos == 0 {
			return time.Time{}
		}
		return time.Unix(0, nanos).In(self.Zone)
	}
	first, last := summary.Histogram.Span()
	result.Lines, result.First, result.Last, result.ComparedSince = summary.Records, at(first), at(last), summary.Compared
	const mostBuckets = 15
	if buckets, width := summary.Histogram.Buckets(mostBuckets, 0); len(buckets) > 0 {
		for _, b := range buckets {
			result.Histogram = append(result.Histogram, logBucket{b.Start, b.Records, b.Errors})
		}
		result.BucketSeconds = measure.Span(width)
	}
	page, err := tool.Paginate(summary.Patterns, args.Page)
	result.Table = tool.MapRows(page, func(p logs.Pattern) logPattern {
		row := logPattern{
			Pattern: p.Text, Count: p.Count, Level: p.Level.String(), First: at(p.First), Last: at(p.Last),
			Factor: p.Surge, Example: p.Example, Exception: p.Exception,
		}
		if p.New {
			row.Trend = "new"
		} else if p.Surge > 0 {
			row.Trend = "surge"
		}
		if files.Directory {
			row.File = p.Origin
		}
		return row
	})
	return result, err
}

func summariseJournal(ctx context.Context, h host.Host, source logSource, q logs.SummaryQuery) (logs.Summary, string, error) {
	const mostEntries = 150_000 // about 64 MiB as journalctl prints them
	beyond := map[stamp.Level]string{stamp.Warning: "warning", stamp.Error: "err", stamp.Critical: "crit"}[q.Level]
	summary, read, err := collect.SummariseJournal(ctx, h, collect.JournalSummary{SummaryQuery: q, Source: source.journal(), Most: mostEntries, Beyond: beyond})
	if err == nil && read.Entries == 0 {
		err = source.checkJournal(ctx, h)
	}
	searched := source.journalName() + " (" + measure.Count(read.Entries, "entry", "entries")
	if read.Cut {
		searched += ", back to " + measure.Clock(read.Oldest)
	}
	return summary, searched + ")", err
}

// Lay implements tool.Layout.
func (l *logPatterns) Lay(p tool.Printer) {
	// Rows leave out what the headline has said: the zone and, within one day, the date.
	layout, until := "Jan 2 15:04:05", measure.Clock(l.Last)
	if l.First.Format(time.DateOnly) == l.Last.Format(time.DateOnly) {
		layout, until = time.TimeOnly, l.Last.Format("15:04:05 MST")
	}
	headline := measure.Count(l.Lines, "line", "lines") + " in " + measure.Count(l.Total, "pattern", "patterns")
	if !l.First.IsZero() {
		headline += ", " + l.First.Format(time.DateTime) + " to " + until
	}
	if l.Lines > 0 {
		p.Headline(headline)
	}
	for _, row := range l.Rows {
		row.lay(p, layout)
	}
	if len(l.Histogram) > 1 {
		p.Section(tool.Plain, "rate", "per "+l.BucketSeconds.String()+", from "+l.Histogram[0].Start.Format(layout), "")
		var lines, errs []string
		for _, b := range l.Histogram {
			count := strconv.Itoa(b.Lines)
			lines, errs = append(lines, count), append(errs, fmt.Sprintf("%*d", len(count), b.Errors))
		}
		p.Line("lines", strings.Join(lines, " "))
		p.Line("errors", strings.Join(errs, " "))
	}
	read := cmp.Or(l.Searched, filesCovered(l.Files))
	if !l.ComparedSince.IsZero() {
		read += "; trends look back to " + measure.Clock(l.ComparedSince)
	}
	p.Section(tool.Plain, "read", read, "")
}

func (row logPattern) lay(p tool.Printer, layout string) {
	var tags []string
	if row.Trend == "surge" {
		tags = append(tags, fmt.Sprintf("surge: %.0f times its earlier rate", row.Factor))
	} else if row.Trend != "" {
		tags = append(tags, row.Trend)
	}
	if first, last := row.First.Format(layout), row.Last.Format(layout); first != last {
		tags = append(tags, first+" to "+last)
	} else if !row.First.IsZero() {
		tags = append(tags, first)
	}
	level := stamp.Named([]byte(row.Level))
	p.Section(levelTone(level), level.String(), fmt.Sprintf("%d× %s", row.Count, row.Pattern), strings.Join(tags, ", "))
	// An example that is the pattern, after a time and a level, would say nothing more.
	if _, message, _ := strings.Cut(row.Pattern, ": "); strings.Contains(row.Pattern, pattern.Wildcard) ||
		!strings.HasSuffix(row.Example, cmp.Or(message, row.Pattern)) {
		p.Line("e.g.", shorten(row.Example, 300))
	}
	if row.Exception != "" {
		p.Line("threw", shorten(row.Exception, 200))
	}
	if row.File != "" {
		p.Line("in", row.File)
	}
}
