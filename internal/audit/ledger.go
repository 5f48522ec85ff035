package audit

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/auscult/auscult/internal/store"
)

// backend is what differs between the two databases. Both have the tables records, head and marks.
type backend interface {
	store.Querier
	// Write runs change while no other process writes, and returns once it is on stable storage.
	Write(ctx context.Context, change func(tx store.Querier) error) error
	// add inserts the lines that end at head, and moves the head there.
	add(ctx context.Context, tx store.Querier, lines []string, head Head) error
	// remove deletes the first records, past the guard against that.
	remove(ctx context.Context, tx store.Querier, through int64) error

	// used is the log's size. mayUse runs no query, and is false only if the log is smaller than bytes.
	used(ctx context.Context) (int64, error)
	mayUse(bytes int64) bool
	// moved reports whether the database was removed or replaced, so that records written to it would be lost.
	moved() bool
	// warm makes later commits cheap; tidy does so again, at a quiet moment.
	warm(ctx context.Context) error
	tidy(ctx context.Context) error
	close() error
}

// ledger is the writing side of the log, for one goroutine at a time.
type ledger struct {
	db      backend
	q       store.Querier // the transaction under way, or else db
	commits int           // since the last tidy
	oldest  time.Time     // no later than the first record's, or zero
	// chained, if set, hears of the lines of each commit. They wait in linked until then.
	chained func(lines []string)
	linked  []string
}

func (s *ledger) write(ctx context.Context, change func() error) error {
	s.commits++
	err := s.db.Write(ctx, func(tx store.Querier) error {
		s.q = tx
		return change()
	})
	if err == nil && len(s.linked) > 0 {
		s.chained(s.linked)
	}
	s.q, s.linked = s.db, nil
	return err
}

// extend links entries to the chain, leaving out configurations that have not changed. It runs inside write.
func (s *ledger) extend(ctx context.Context, entries []entry) error {
	var head Head
	if err := s.q.Row(ctx, "SELECT seq, hash FROM head").Scan(&head.Seq, &head.Hash); err != nil {
		return fmt.Errorf("read the head of the chain: %w", err)
	}
	lines := make([]string, 0, len(entries))
	for _, e := range entries {
		if e.source != "" {
			if known, err := s.knows(ctx, e); err != nil {
				return err
			} else if known {
				continue
			}
			if err := s.setMark(ctx, configMark+e.source, e.digest); err != nil {
				return err
			}
		}
		lines = append(lines, string(head.link(e.body)))
	}
	if s.chained != nil {
		s.linked = append(s.linked, lines...)
	}
	return s.db.add(ctx, s.q, lines, head)
}

const configMark = "config "

// knows reports whether e is the configuration last recorded for its source.
func (s *ledger) knows(ctx context.Context, e entry) (bool, error) {
	digest, found, err := s.mark(ctx, configMark+e.source)
	return found && digest == e.digest, err
}

func (s *ledger) mark(ctx context.Context, name string) (value string, found bool, err error) {
	err = s.q.Row(ctx, "SELECT value FROM marks WHERE name = $1", name).Scan(&value)
	if errors.Is(err, store.ErrNoRows) {
		return "", false, nil
	}
	return value, err == nil, err
}

func (s *ledger) setMark(ctx context.Context, name, value string) error {
	_, err := s.q.Exec(ctx, "INSERT INTO marks VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = excluded.value", name, value)
	return err
}
