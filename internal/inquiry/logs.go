package inquiry

import (
	"context"
	"slices"

	"github.com/auscult/auscult/internal/diagnose"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs/stamp"
)

func (q *inquiry) bindLogs() {
	q.facts.Journal = single(q, "the system journal", q.journal)
	q.facts.Text = single(q, "configuration files", q.text)
}

func (q *inquiry) journal(ctx context.Context, e diagnose.Excerpt) ([]diagnose.Line, error) {
	query := host.JournalQuery{Priority: e.Priority, Since: e.Since, Until: e.Until, Limit: e.Limit, Fields: diagnose.JournalFields()}
	if e.Unit != "" {
		query.Units = []string{e.Unit}
	}
	if e.Match != "" {
		query.Matches = []string{e.Match}
	}
	var lines []diagnose.Line
	parser := stamp.NewParser(q.facts.Self.Zone, q.facts.Now)
	err := q.host.Journal(ctx, query, func(entry linux.JournalEntry) bool {
		lines = append(lines, diagnose.JournalLine(parser, entry))
		return true
	})
	slices.Reverse(lines)
	return lines, err
}

// text only adds detail to a finding, so a file that cannot be read is no gap.
func (q *inquiry) text(ctx context.Context, path string) (lines []string, _ error) {
	const most = 1000
	file, err := q.host.Open(ctx, path)
	if err != nil {
		return nil, ctx.Err()
	}
	defer file.Close()
	excerpt, _ := file.Read(ctx, 1, most)
	for _, l := range excerpt.Lines {
		lines = append(lines, l.Text)
	}
	return lines, ctx.Err()
}
