package collect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/logs/stamp"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/status"
)

// journalErrors is the errors of the window, and how far back the journal goes.
type journalErrors struct {
	events []linux.Event
	// reachesBack is true unless the journal is known to begin inside the window, at oldest, or to be missing.
	reachesBack bool
	oldest      time.Time
}

func (c *chronicle) journalErrors(ctx context.Context) journalErrors {
	s, read, err := SummariseJournal(ctx, c.h, JournalSummary{
		SummaryQuery: logs.SummaryQuery{Window: c.window, Now: c.now}, Most: 3 * mostEntries, Beyond: "err", Skip: toldElsewhere,
	})
	if err != nil {
		if status.Of(err) != status.Unavailable {
			c.missed(ctx, "errors in the journal", err)
		}
		return journalErrors{}
	}
	return journalErrors{c.summaryEvents(s, logs.JournalOrigin, false), read.Cut || !s.Compared.IsZero(), read.Oldest}
}

// toldElsewhere reports whether an entry is, or merely restates, an event of another kind.
func toldElsewhere(e linux.JournalEntry) bool {
	_, isEvent := e.Event()
	_, isExit := e.ExitOf()
	return isEvent || isExit || e.PID == 1 && strings.HasPrefix(e.Message, "Failed to start ")
}

// namedLog gives the events of a log that the caller asked for.
func (c *chronicle) namedLog(ctx context.Context, files logs.Files) ([]linux.Event, error) {
	if len(files.Logs) == 0 {
		return nil, nil
	}
	s, _, err := files.Summarise(ctx, logs.SummaryQuery{Window: c.window, Now: c.now})
	if err != nil {
		return nil, err
	}
	source := files.Logs[0][0]
	if len(files.Logs) > 1 {
		source = source[:strings.LastIndexByte(source, '/')+1]
	}
	return c.summaryEvents(s, source, true), nil
}

// summaryEvents gives the first line of each error and the bursts of errors. Of a named log, it also gives
// what else is new, and bursts of any lines.
func (c *chronicle) summaryEvents(s logs.Summary, source string, named bool) (events []linux.Event) {
	const mostErrors, mostNew = 40, 10
	var errorCount, newCount int
	for _, p := range s.Patterns {
		e := linux.Event{Time: time.Unix(0, p.First), Kind: linux.ErrorEvent, Text: p.Text, Source: p.Origin}
		switch {
		case p.First == 0:
			continue
		case p.Level >= stamp.Error:
			if errorCount++; errorCount > mostErrors {
				continue
			}
		case named && p.New && newCount < mostNew:
			e.Kind, newCount = linux.NewEvent, newCount+1
		default:
			continue
		}
		if p.Count > 1 {
			e.Count, e.Last = p.Count, time.Unix(0, p.Last)
		}
		if p.Surge > 0 {
			e.Text += fmt.Sprintf(" (%g times its rate before the window)", p.Surge)
		} else if p.Before > 0 {
			e.Text += " (also before the window)"
		}
		events = append(events, e)
	}
	if errorCount > mostErrors {
		c.h.Missed(fmt.Sprintf("%d rarer kinds of error in %s", errorCount-mostErrors, source), errors.New("a timeline shows the leading ones; log_summary lists all"))
	}
	const most, finest = 288, 10 * time.Second
	buckets, width := s.Histogram.Buckets(most, max(finest, c.window.Until.Sub(c.window.Since)/most/5))
	if len(buckets) == 0 {
		return events
	}
	quiet := min(most, int(c.window.Until.Sub(c.window.Since)/width)) - len(buckets)
	found := bursts(s.Histogram, buckets, width, max(quiet, 0), burstKind{
		"errors", func(b logs.Bucket) int { return b.Errors }, func(b logs.Bucket) int64 { return b.FirstError },
	})
	if named {
		found = append(found, bursts(s.Histogram, buckets, width, 0, burstKind{
			"other lines", func(b logs.Bucket) int { return b.Records - b.Errors }, func(b logs.Bucket) int64 { return b.First },
		})...)
	}
	for _, e := range found {
		if e.Source = source; e.Time.Before(c.window.Since) {
			e.Time = c.window.Since
		}
		events = append(events, e)
	}
	return events
}

// burstKind is the lines that a burst is made of: how many a bucket holds, and the time of its first.
type burstKind struct {
	noun  string
	count func(logs.Bucket) int
	first func(logs.Bucket) int64
}

// bursts finds the runs of buckets that are far above the median, which also counts the quiet ones not given.
func bursts(h *logs.Histogram, buckets []logs.Bucket, width time.Duration, quiet int, kind burstKind) (events []linux.Event) {
	const ratio, least = 10, 20
	counts := make([]int, quiet, quiet+len(buckets))
	for _, b := range buckets {
		counts = append(counts, kind.count(b)) //nolint:makezero // the zeros are the quiet buckets
	}
	slices.Sort(counts)
	usual := counts[(len(counts)-1)/2]
	high := func(b logs.Bucket) bool { return kind.count(b) >= ratio*max(usual, 1) }
	for _, run := range runs(buckets, func(a, b logs.Bucket) bool { return high(a) == high(b) }) {
		total := 0
		for _, b := range run {
			total += kind.count(b)
		}
		if high(run[0]) && total >= least {
			// Dated by a stray line in its bucket, a burst could come before its cause.
			first := kind.first(h.Onset(run[0], width, kind.count))
			span := measure.Span(width * time.Duration(len(run)))
			text := fmt.Sprintf("%d %s within %s, where %d is usual", total, kind.noun, span, usual*len(run))
			events = append(events, linux.Event{Time: time.Unix(0, first), Kind: linux.BurstEvent, Text: text})
		}
	}
	return events
}
