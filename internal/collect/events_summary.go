package collect

import (
	"context"
	"errors"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/measure"
)

// JournalSummary asks for part of the journal, folded into patterns.
type JournalSummary struct {
	logs.SummaryQuery
	// Source chooses the entries, apart from their times.
	Source host.JournalQuery
	// Most bounds the entries read. They are read whatever their priority, as a service's errors mostly have none.
	Most int
	// Beyond is the priority of the entries to go on with if the window has more, or empty.
	Beyond string
	// Skip may leave entries out.
	Skip func(linux.JournalEntry) bool
}

// JournalRead is how much of the window was read.
type JournalRead struct {
	Entries int
	Oldest  time.Time
	// Cut says that older entries of the window were left.
	Cut bool
}

var errTooMany = errors.New("there are too many entries; narrow the window with since and until")

// SummariseJournal reads the window, newest first, and then what it is compared with. It stops before the deadline.
func SummariseJournal(ctx context.Context, h host.Host, q JournalSummary) (logs.Summary, JournalRead, error) {
	early, cancel := logs.Early(ctx)
	defer cancel()
	s := logs.NewSummariser(q.SummaryQuery)
	// read gives the reason, if any, that it left some of the window.
	read := func(w logs.Window, priority string, most int) (got JournalRead, left, err error) {
		source := q.Source
		source.Since, source.Until, source.Priority, source.Limit = w.Since, w.Until, priority, most
		err = h.Journal(early, source, func(e linux.JournalEntry) bool {
			if got.Entries, got.Oldest = got.Entries+1, e.Time.In(q.Now.Location()); q.Skip == nil || !q.Skip(e) {
				s.Entry(e)
			}
			return true
		})
		if err != nil && early.Err() != nil && ctx.Err() == nil && got.Entries > 0 {
			left, err = logs.ErrOutOfTime, nil
		} else if got.Entries == most {
			left = errTooMany
		}
		return got, left, err
	}
	got, left, err := read(q.Window, "", q.Most)
	if err != nil {
		return logs.Summary{}, got, err
	}
	what := "the journal before " + measure.Clock(got.Oldest)
	baseline, compare := q.Baseline()
	switch got.Cut = left != nil; {
	case errors.Is(left, errTooMany) && q.Beyond != "":
		rest, restLeft, err := read(logs.Window{Since: q.Since, Until: got.Oldest.Add(-time.Microsecond)}, q.Beyond, q.Most)
		h.Missed("in "+what+", entries whose priority is not "+q.Beyond+" or worse", left)
		h.Missed(what, err)
		h.Missed("the journal before "+measure.Clock(rest.Oldest), restLeft)
	case got.Cut:
		h.Missed(what, left)
	case compare:
		const mostBefore = 20000
		baseline.Until = baseline.Until.Add(-time.Microsecond)
		_, _, err = read(baseline, "", mostBefore)
		h.Missed("the journal before the window, to compare with", err)
	}
	return s.Summary(got.Cut), got, nil
}
