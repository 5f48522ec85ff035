package collect

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs"
)

// History is what a host recorded in a window of time.
type History struct {
	// Events are oldest first, and no two have the same time.
	Events []linux.Event
	// JournalBegins is set if the journal holds nothing from before that time, which is inside the window.
	JournalBegins time.Time
}

// EventSource is something that a caller wants in a history.
type EventSource struct {
	gather func(context.Context, *chronicle) ([]linux.Event, error)
}

// LogEvents adds a log to a history.
func LogEvents(files logs.Files) EventSource {
	return EventSource{func(ctx context.Context, c *chronicle) ([]linux.Event, error) { return c.namedLog(ctx, files) }}
}

// Events gathers what happened and what changed in a window with both ends set, from the host's own records
// and from any more sources. It stops before the deadline.
func Events(ctx context.Context, h host.Host, w logs.Window, more ...EventSource) (History, error) {
	self, err := h.Self(ctx)
	if err != nil {
		return History{}, err
	}
	early, cancel := logs.Early(ctx)
	defer cancel()
	c := &chronicle{h: h, self: self, window: w, now: self.Now()}
	c.varLog = sync.OnceValue(func() [][]string { return c.listVarLog(early) })

	var history History
	found := make([][]linux.Event, 3+len(more))
	jobs := []func() error{
		func() error { found[0], history.JournalBegins = c.system(early); return nil },
		func() error { found[1] = c.packages(early); return nil },
		func() error { found[2] = c.etc(early); return nil },
	}
	for i, source := range more {
		jobs = append(jobs, func() (err error) { found[3+i], err = source.gather(ctx, c); return err })
	}
	if err := cmp.Or(Together(jobs...), ctx.Err()); err != nil {
		return History{}, err
	}

	events := slices.DeleteFunc(slices.Concat(found...), func(e linux.Event) bool { return !w.Holds(e.Time) })
	slices.SortStableFunc(events, func(a, b linux.Event) int { return a.Time.Compare(b.Time) })
	history.Events = foldRepeats(events)
	for i := range history.Events {
		e := &history.Events[i]
		if i > 0 && !e.Time.After(history.Events[i-1].Time) {
			e.Time = history.Events[i-1].Time.Add(1)
		}
		if e.Time = e.Time.In(self.Zone); !e.Last.IsZero() {
			e.Last = e.Last.In(self.Zone)
		}
	}
	return history, nil
}

// chronicle is one gathering of events.
type chronicle struct {
	h      host.Host
	self   host.Self
	window logs.Window
	now    time.Time
	// varLog lists the logs in /var/log, each with its rotated copies.
	varLog func() [][]string
}

// missed reports a source that failed or ran out of time.
func (c *chronicle) missed(ctx context.Context, what string, err error) {
	if err != nil && ctx.Err() != nil {
		err = logs.ErrOutOfTime
	}
	if err != nil {
		c.h.Missed(what, err)
	}
}

func (c *chronicle) listVarLog(ctx context.Context) [][]string {
	var names []logs.Name
	dir, err := c.h.Resolve(ctx, "/var/log")
	if err == nil {
		err = c.h.Walk(ctx, dir.Path, 2, func(info host.Info) error {
			if info.Err == nil && info.Mode.IsRegular() {
				names = append(names, logs.Name{Path: "/var/log" + strings.TrimPrefix(info.Path, dir.Path), Modified: info.Modified})
			} else if info.Path == dir.Path {
				return info.Err
			}
			return nil
		})
	}
	c.missed(ctx, "the logs in /var/log", err)
	// A file last written two days before the window holds neither its lines nor those to compare them with.
	fresh := c.window.Since.Add(-48 * time.Hour)
	return logs.Group(slices.DeleteFunc(names, func(n logs.Name) bool { return n.Modified.Before(fresh) }))
}

// logsNamed gives those of the logs in /var/log that exist.
func (c *chronicle) logsNamed(names ...string) logs.Files {
	files := logs.Files{Directory: true, Open: c.h.Open, Missed: c.h.Missed}
	for _, log := range c.varLog() {
		if slices.ContainsFunc(names, func(name string) bool { return isCopyOf(log[0], "/var/log/"+name) }) {
			files.Logs = append(files.Logs, log)
		}
	}
	return files
}

func isCopyOf(path, live string) bool {
	return path == live || len(logs.Copies(live, []logs.Name{{Path: path}})) > 0
}

// foldRepeats makes one event of three or more that say the same at a steady pace, as a timer or a crash
// loop gives. A long pause starts a new run, so that the time when a loop began stays in view.
func foldRepeats(events []linux.Event) []linux.Event {
	type sameness struct {
		kind         linux.EventKind
		text, source string
		own          bool
	}
	alike := map[sameness][]int{}
	for i, e := range events {
		if key := (sameness{e.Kind, e.Text, e.Source, e.Own}); e.Count == 0 && e.Kind != linux.BootEvent {
			alike[key] = append(alike[key], i)
		}
	}
	folded := make([]bool, len(events))
	for _, indexes := range alike {
		var pauses []time.Duration
		for n, i := range indexes[1:] {
			pauses = append(pauses, events[i].Time.Sub(events[indexes[n]].Time))
		}
		if len(pauses) < 2 {
			continue
		}
		slices.Sort(pauses)
		longest := max(10*pauses[(len(pauses)-1)/2], 5*time.Minute)
		for _, run := range runs(indexes, func(a, b int) bool { return events[b].Time.Sub(events[a].Time) <= longest }) {
			if len(run) >= 3 {
				events[run[0]].Count, events[run[0]].Last = len(run), events[run[len(run)-1]].Time
				for _, i := range run[1:] {
					folded[i] = true
				}
			}
		}
	}
	var kept []linux.Event
	for i, e := range events {
		if !folded[i] {
			kept = append(kept, e)
		}
	}
	return kept
}

// runs cuts a list wherever two neighbours do not belong together.
func runs[T any](list []T, together func(a, b T) bool) [][]T {
	var all [][]T
	start := 0
	for i := range list {
		if i+1 == len(list) || !together(list[i], list[i+1]) {
			all, start = append(all, list[start:i+1]), i+1
		}
	}
	return all
}
