package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/tool"
)

var timeline = tool.Define(tool.Spec{
	Name:    "timeline",
	Summary: "What happened and what changed, in one order.",
	Details: "Boots, units, OOM kills, packages, logins, sudo, /etc, each error's first line, bursts. Covers 24h by default. Order shows no cause.",
	Risk:    tool.Content,
	Borrows: map[string]*tool.Tool{"repository": gitInfo},
	Rows:    60,
	Examples: []string{
		"--since 2h",
		"--since 03:00 --until 03:30 --path /var/log/nginx/error.log",
	},
}, showTimeline)

type timelineQuery struct {
	tool.Window
	Path       tool.Path          `json:"path" help:"Log file or directory to add."`
	Container  host.ContainerName `json:"container" help:"Container to add."`
	Repository tool.Path          `json:"repository" help:"Git commits to add (dev toolset)."`
	tool.Page
}

// events reads oldest first, but it is the newest that a page keeps, and its cursor goes back in time.
type events struct {
	tool.Table[linux.Event]
	Since         time.Time     `json:"since"`
	Until         time.Time     `json:"until"`
	JournalBegins time.Time     `json:"journal_begins,omitzero"`
	page          []linux.Event `json:"-"`
}

// Keep implements tool.Paged.
func (e *events) Keep(n int) {
	if e.page == nil {
		e.page = e.Rows
	}
	e.Rows = e.page[len(e.page)-n:]
}

func showTimeline(ctx context.Context, h host.Host, q timelineQuery) (result events, err error) {
	self, err := h.Self(ctx)
	if err != nil {
		return result, err
	}
	now := self.Now()
	if result.Since, result.Until, err = q.At(now); err != nil {
		return result, err
	}
	if result.Until.IsZero() {
		result.Until = now.Add(time.Second) // the host's clock is known to the second
	}
	if result.Since.IsZero() {
		result.Since = result.Until.Add(-24 * time.Hour)
	}
	result.Since, result.Until = result.Since.In(self.Zone), result.Until.In(self.Zone)
	before, err := strconv.ParseInt(string(q.Cursor), 10, 64)
	if err != nil && q.Cursor != "" {
		return result, errors.New("the cursor is not from this tool; leave it out to start again")
	}
	var more []collect.EventSource
	if q.Path != "" {
		files, err := logFiles(ctx, h, q.Path)
		if err != nil {
			return result, err
		}
		more = append(more, collect.LogEvents(files))
	}
	if q.Container != "" {
		container, err := collect.FindContainer(ctx, h, q.Container)
		if err != nil {
			return result, err
		}
		more = append(more, collect.ContainerEvents(container))
	}
	if q.Repository != "" {
		repo, err := h.Repository(ctx, string(q.Repository))
		if err != nil {
			return result, err
		}
		more = append(more, collect.CommitEvents(repo))
	}
	history, err := collect.Events(ctx, h, logs.Window{Since: result.Since, Until: result.Until}, more...)
	if err != nil {
		return result, err
	}
	left := history.Events
	if i := slices.IndexFunc(left, func(e linux.Event) bool { return e.Time.UnixNano() >= before }); i >= 0 && q.Cursor != "" {
		left = left[:i]
	}
	result.Rows, result.Total, result.JournalBegins = left[max(0, len(left)-int(q.Limit)):], len(history.Events), history.JournalBegins
	result.After = func(shown int) tool.Resume {
		if shown == 0 || shown >= len(left) {
			return tool.Resume{}
		}
		return tool.Resume{Cursor: tool.Cursor(strconv.FormatInt(left[len(left)-shown].Time.UnixNano(), 10))}
	}
	return result, nil
}

// Lay implements tool.Layout.
func (e *events) Lay(p tool.Printer) {
	if len(e.Rows) > 0 {
		count := measure.Count(e.Total, "event", "events")
		if len(e.Rows) < e.Total {
			count = fmt.Sprintf("%d of %s, the newest page first", len(e.Rows), count)
		}
		p.Headline(count + ", " + e.Since.Format(time.DateTime) + " to " + measure.Clock(e.Until))
	}
	day := ""
	for _, event := range e.Rows {
		if date := event.Time.Format("Mon 2006-01-02 MST"); date != day {
			day = date
			p.Section(tool.Plain, "on", day, "")
		}
		text := shorten(event.Text, 300)
		if event.Count > 1 && event.Kind != linux.FileEvent {
			layout := time.TimeOnly
			if event.Last.YearDay() != event.Time.YearDay() {
				layout = "Jan 2 15:04:05"
			}
			text = fmt.Sprintf("%d× until %s: %s", event.Count, event.Last.Format(layout), text)
		}
		source := event.Source
		if event.Own {
			source += "; Auscult's own"
		}
		p.Line(event.Time.Format(time.TimeOnly)+" "+string(event.Kind), text+"  ["+source+"]")
	}
	if !e.JournalBegins.IsZero() {
		p.Section(tool.Plain, "note", "the journal that could be read begins at "+measure.Clock(e.JournalBegins), "")
	}
}
