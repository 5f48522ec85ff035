package logs_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/logs/logstest"
	"github.com/auscult/auscult/internal/logs/match"
	"github.com/auscult/auscult/internal/redact"
)

// journal has an entry for each line, as when a service prints, and reads as journalctl does.
type journal struct {
	entries []logs.Entry // newest first
	secret  string
	delay   time.Duration // for each call
	read    int
}

// newJournal spreads the records over weeks, with many of them at one and the same time.
func newJournal(r *rand.Rand, size int) (*journal, []logstest.Record) {
	_, records := logstest.Write(r, logstest.Start(), size)
	j, at := &journal{secret: logstest.Secret}, logstest.Start()
	for i := range records {
		at = at.Add([]time.Duration{0, 0, time.Millisecond, time.Second, time.Hour}[r.IntN(5)])
		records[i].Time = at
		for _, line := range records[i].Lines {
			j.entries = append(j.entries, logs.Entry{Time: at, Source: "app[1]", Text: line})
		}
	}
	slices.Reverse(j.entries)
	return j, records
}

func (j *journal) each(ctx context.Context, w logs.Window, visit func(logs.Entry) bool) error {
	select {
	case <-time.After(j.delay):
	case <-ctx.Done():
		return ctx.Err()
	}
	for _, e := range j.entries {
		if w.Holds(e.Time) && !visit(e) {
			break
		}
	}
	return nil
}

func (j *journal) source() logs.Entries {
	return logs.Entries{
		TextLevels: true,
		Read: func(ctx context.Context, w logs.Window, limit int, visit func(logs.Entry) bool) error {
			return j.each(ctx, w, func(e logs.Entry) bool { j.read++; limit--; return visit(e) && limit > 0 })
		},
		Candidates: func(ctx context.Context, w logs.Window, filter match.Filter, limit int) (times []time.Time, err error) {
			scanner := filter.Scanner()
			err = j.each(ctx, w, func(e logs.Entry) bool {
				for range scanner.Lines([]byte(strings.ReplaceAll(e.Text, redact.Mark, j.secret))) {
					times = append(times, e.Time)
				}
				return len(times) < limit
			})
			return times, err
		},
	}
}

func TestEntriesAgreeWithNaiveScan(t *testing.T) {
	for seed, size := range []int{3000, 60 << 10, 250 << 10} {
		r := rand.New(rand.NewPCG(uint64(seed), 1))
		j, records := newJournal(r, size)
		source := j.source()
		if seed == 1 {
			source.Candidates = func(context.Context, logs.Window, match.Filter, int) ([]time.Time, error) {
				return nil, errors.New("compiled without pattern matching support")
			}
		}
		for _, text := range logstest.Queries() {
			logstest.Agree(t, r, source, records, text, logstest.Bounds(r, records), 4)
		}
	}
}

func TestEntriesSkipToCandidates(t *testing.T) {
	j, _ := newJournal(rand.New(rand.NewPCG(1, 1)), 600<<10)
	m, _ := match.New(match.Query{Text: "#77 "})
	if found, err := j.source().Search(t.Context(), logs.Query{Match: m, Limit: 5}); err != nil || len(found.Hits) != 1 || j.read > len(j.entries)/8 {
		t.Errorf("read %d of %d entries for %+v, %v", j.read, len(j.entries), found.Hits, err)
	}
}

func TestEntriesPastTheDeadline(t *testing.T) {
	j, _ := newJournal(rand.New(rand.NewPCG(2, 2)), 200<<10)
	j.delay = time.Second
	m, _ := match.New(match.Query{Regex: logstest.Secret + "|#7 "})
	synctest.Test(t, func(t *testing.T) {
		q, hits := logs.Query{Match: m, Limit: 5}, 0
		for page := 1; page == 1 || q.Cursor != ""; page++ {
			ctx, cancel := context.WithTimeout(t.Context(), 8*time.Second)
			found, err := j.source().Search(ctx, q)
			cancel()
			if err != nil || page > 50 || page == 1 && found.Stopped != logs.AtDeadline {
				t.Fatal(page, found, err)
			}
			hits, q.Cursor = hits+len(found.Hits), found.After(len(found.Hits))
		}
		if hits != 1 {
			t.Errorf("found %d", hits)
		}
	})
}
