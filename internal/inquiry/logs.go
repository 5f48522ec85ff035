package inquiry

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/auscult/auscult/internal/diagnose"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/logs/match"
	"github.com/auscult/auscult/internal/logs/stamp"
	"github.com/auscult/auscult/internal/status"
)

func (q *inquiry) bindLogs() {
	q.facts.Journal = single(q, "the system journal", q.journal)
	q.facts.Tail = ofPath(q, single(q, "log files", q.tail(diagnose.TailLines)))
	q.facts.History = ofPath(q, single(q, "log files", q.tail(diagnose.HistoryLines)))
	q.facts.Errors = ofPath(q, single(q, "log files", q.errors))
}

func (q *inquiry) journal(ctx context.Context, e diagnose.Excerpt) ([]diagnose.Line, error) {
	query := host.JournalQuery{Priority: e.Priority, Since: e.Since, Until: e.Until, Limit: e.Limit, Fields: diagnose.JournalFields()}
	if e.Unit != "" {
		query.Units = []string{e.Unit}
	}
	if e.Match != "" {
		query.Matches = []string{e.Match}
	}
	return q.journalLines(ctx, query)
}

// journalLines gives the oldest first.
func (q *inquiry) journalLines(ctx context.Context, query host.JournalQuery) (lines []diagnose.Line, _ error) {
	parser := stamp.NewParser(q.facts.Self.Zone, q.facts.Now)
	err := q.host.Journal(ctx, query, func(entry linux.JournalEntry) bool {
		lines = append(lines, diagnose.JournalLine(parser, entry))
		return true
	})
	slices.Reverse(lines)
	return lines, err
}

func (q *inquiry) tail(most int) func(context.Context, string) ([]diagnose.Line, error) {
	return func(ctx context.Context, path string) ([]diagnose.Line, error) { return q.lastLines(ctx, path, most) }
}

func (q *inquiry) lastLines(ctx context.Context, path string, most int) (lines []diagnose.Line, _ error) {
	file, err := q.host.Open(ctx, path)
	if status.Of(err) == status.NotFound || errors.Is(err, host.ErrNotRegular) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	excerpt, err := file.Read(ctx, -most, most)
	parser, last := stamp.NewParser(file.Zone, file.Modified), time.Time{}
	for _, l := range excerpt.Lines {
		line := diagnose.FileLine(parser, path, l.Text, last)
		lines, last = append(lines, line), line.Time
	}
	// In a log without times, only the last lines are known to be as new as the file.
	for i := max(len(lines)-most/4, 0); i < len(lines) && last.IsZero(); i++ {
		lines[i].Time = file.Modified
	}
	return lines, err
}

func (q *inquiry) errors(ctx context.Context, path string) (lines []diagnose.Line, _ error) {
	everything, err := match.New(match.Query{})
	if err != nil {
		return nil, err
	}
	source := logs.Files{Logs: [][]string{{path}}, Directory: true, Open: q.host.Open, Missed: q.host.Missed}
	window := logs.Window{Since: q.facts.Since, Until: q.facts.Until}
	found, err := source.Search(ctx, logs.Query{Match: everything, Level: stamp.Warning, Window: window, Limit: 60})
	parser := stamp.NewParser(q.facts.Self.Zone, q.facts.Now)
	for _, hit := range slices.Backward(found.Hits) {
		lines = append(lines, diagnose.FileLine(parser, path, hit.Text, hit.Time))
	}
	return lines, err
}
