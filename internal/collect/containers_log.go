package collect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/logs/stamp"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/status"
)

// mostContainerLines keeps a tail of usual lines within host.MaxOutput.
const mostContainerLines = 100_000

var errLongLog = errors.New("the log is too long to read that far from its end; give both since and until")

// LastLines gives the end of a container's log, oldest first. If it cannot, it reports a gap.
func LastLines(ctx context.Context, h host.Host, c Container, count int) []linux.ContainerLine {
	log, err := c.log(ctx, h, host.LogQuery{Tail: count})
	h.Missed("the log of "+c.Name, err)
	return log.Lines
}

func (c Container) log(ctx context.Context, h host.Host, q host.LogQuery) (host.ContainerLog, error) {
	if c.LogDriver == "none" || c.LogDriver == "passthrough" {
		return host.ContainerLog{}, status.Errorf(status.Unavailable, "%s keeps no log: its log driver is %s", c.Name, c.LogDriver)
	}
	log, err := h.ContainerLog(ctx, c.Runtime, host.ContainerName(c.ID), q)
	if errors.Is(err, host.ErrTooLarge) {
		err = fmt.Errorf("that part of the log of %s is %w; narrow it with since and until", c.Name, host.ErrTooLarge)
	}
	return log, err
}

// containerReader reads a log backwards. An engine gives only a tail or a whole stretch of time, so a window
// that lies in the past is fetched at once, and any other as a tail that grows.
type containerReader struct {
	h     host.Host
	c     Container
	zone  *time.Location
	query host.LogQuery
	log   host.ContainerLog
}

func newContainerReader(h host.Host, c Container, w logs.Window, now time.Time) *containerReader {
	r := &containerReader{h: h, c: c, zone: now.Location(), query: host.LogQuery{Since: w.Since}, log: host.ContainerLog{Older: true}}
	if !w.Since.IsZero() && !w.Until.IsZero() && now.Sub(w.Until) > time.Minute {
		r.query.Until = w.Until
	}
	return r
}

// newest gives at most limit lines that are no later than until, oldest first.
func (r *containerReader) newest(ctx context.Context, until time.Time, limit int) ([]linux.ContainerLine, error) {
	for {
		lines := r.log.Lines
		if !until.IsZero() {
			end, _ := slices.BinarySearchFunc(lines, until.Add(1), func(l linux.ContainerLine, t time.Time) int { return l.Time.Compare(t) })
			lines = lines[:end]
		}
		if len(lines) >= limit || !r.log.Older || r.query.Tail == mostContainerLines {
			return lines[max(0, len(lines)-limit):], nil
		}
		if r.query.Until.IsZero() {
			r.query.Tail = min(max(limit, 32*r.query.Tail), mostContainerLines)
		}
		log, err := r.c.log(ctx, r.h, r.query)
		if err != nil {
			return nil, err
		}
		r.log = log
	}
}

func (r *containerReader) missOlder() {
	if r.log.Older && len(r.log.Lines) > 0 {
		r.h.Missed("the log of "+r.c.Name+" before "+measure.Clock(r.log.Lines[0].Time.In(r.zone)), errLongLog)
	}
}

// ContainerEntries is a container's log as a source to search in a window.
func ContainerEntries(h host.Host, c Container, w logs.Window, now time.Time) logs.Entries {
	r := newContainerReader(h, c, w, now)
	return logs.Entries{TextLevels: true, Read: func(ctx context.Context, w logs.Window, limit int, visit func(logs.Entry) bool) error {
		lines, err := r.newest(ctx, w.Until, limit)
		if err == nil && len(lines) < limit {
			r.missOlder()
		}
		for _, line := range slices.Backward(lines) {
			if !visit(logs.Entry{Time: line.Time.In(r.zone), Level: stamp.None, Source: c.Name, Text: line.Text}) {
				break
			}
		}
		return err
	}}
}

// SummariseContainer folds a window of a container's log into patterns, and compares it with the time before.
func SummariseContainer(ctx context.Context, h host.Host, c Container, q logs.SummaryQuery) (logs.Summary, JournalRead, error) {
	reach := q.Window
	if baseline, compare := q.Baseline(); compare {
		reach.Since = baseline.Since
	}
	// A stretch is fetched whole, so only as much again is taken to compare with.
	if !q.Since.IsZero() && !q.Until.IsZero() && q.Now.Sub(q.Until) > time.Minute {
		reach.Since = q.Since.Add(-q.Until.Sub(q.Since))
	}
	r := newContainerReader(h, c, reach, q.Now)
	lines, err := r.newest(ctx, q.Until, mostContainerLines)
	if err != nil {
		return logs.Summary{}, JournalRead{}, err
	}
	var read JournalRead
	s := logs.NewSummariser(q)
	for _, line := range slices.Backward(lines) {
		const info = 6
		if s.Entry(linux.JournalEntry{Time: line.Time, Priority: info, Message: line.Text}); q.Holds(line.Time) {
			read.Entries, read.Oldest = read.Entries+1, line.Time.In(r.zone)
		}
	}
	switch {
	case read.Entries < len(lines): // the lines reach past the window's start
	case r.log.Older:
		read.Cut = true
		r.missOlder()
	case len(lines) == mostContainerLines:
		read.Cut = true
		h.Missed("the log of "+c.Name+" before "+measure.Clock(read.Oldest), errTooMany)
	}
	return s.Summary(read.Cut), read, nil
}

// ContainerEvents adds to a history an inspected container's last start, end and failed checks, and its log.
func ContainerEvents(container Container) EventSource {
	return EventSource{func(ctx context.Context, c *chronicle) ([]linux.Event, error) {
		source := "container " + container.Name
		s, _, err := SummariseContainer(ctx, c.h, container, logs.SummaryQuery{Window: c.window, Now: c.now})
		var events []linux.Event
		if c.missed(ctx, "the log of "+container.Name, err); err == nil {
			events = c.summaryEvents(s, source, true)
		}
		events = append(events, container.Events()...)
		for i := range events {
			events[i].Source = source
		}
		return events, nil
	}}
}
