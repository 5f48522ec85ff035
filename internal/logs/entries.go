package logs

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/auscult/auscult/internal/logs/match"
	"github.com/auscult/auscult/internal/logs/stamp"
)

// Entry is a redacted message from a source that dates each one, such as the journal.
type Entry struct {
	Time  time.Time
	Level stamp.Level // None if the source has no levels
	// Source names the writer. Only one writer's consecutive entries can form a record.
	Source string
	Text   string
}

// Entries is a source of them.
type Entries struct {
	// Read visits the newest entries of a window, at most limit of them, newest first, until visit returns false.
	Read func(ctx context.Context, w Window, limit int, visit func(Entry) bool) error
	// Candidates, which may be nil, gives the times of the newest entries of a window whose raw text could
	// pass a filter, at most limit of them. They only say where to Read.
	Candidates func(ctx context.Context, w Window, filter match.Filter, limit int) ([]time.Time, error)
	// TextLevels lets the level that a message states raise the entry's own.
	TextLevels bool
}

// instant is a place among entries: those of one time are told apart by counting.
type instant struct {
	time   time.Time
	passed int
}

const instantFormat = "t.%d.%d"

func (i instant) String() string { return fmt.Sprintf(instantFormat, i.time.UnixNano(), i.passed) }

// Search finds the newest wanted records. It stops at the limit, at the source's end or a little before the deadline.
func (s Entries) Search(ctx context.Context, q Query) (Found, error) {
	w := &entryWalk{source: s, at: instant{time: q.Until}}
	w.entrySieve = entrySieve{Query: q, textLevels: s.TextLevels, parser: stamp.NewParser(time.UTC, time.Now())}
	if q.Cursor != "" {
		var nanos int64
		if _, err := fmt.Sscanf(q.Cursor, instantFormat, &nanos, &w.at.passed); err != nil || nanos <= 0 || w.at.passed < 0 || w.at.passed > maxBatch {
			return Found{}, ErrCursor
		}
		w.at.time = time.Unix(0, nanos)
	}
	w.settled = w.at
	early, cancel := Early(ctx)
	defer cancel()
	stopped, err := w.walk(early)
	if err != nil && (early.Err() == nil || ctx.Err() != nil || w.settled.time.IsZero()) {
		return Found{}, err
	}
	found := Found{Stopped: stopped}
	for _, r := range w.rows {
		slices.Reverse(r.Before)
		found.Hits = append(found.Hits, r.Hit)
	}
	switch {
	case err != nil:
		found.Stopped, found.BackTo = AtDeadline, w.settled.time
	case stopped != AtEnd:
		w.settled = w.rows[len(w.rows)-1].next
		found.BackTo = w.settled.time
	}
	found.After = func(shown int) string {
		switch {
		case shown == 0 && len(w.rows) > 0:
			return q.Cursor
		case shown < len(w.rows):
			return w.rows[shown-1].next.String()
		case found.Stopped == AtEnd:
			return ""
		}
		return w.settled.String()
	}
	return found, nil
}

// entryWalk reads a source in batches, and skips to where its candidates are.
type entryWalk struct {
	entrySieve
	source Entries
	at     instant
	// Candidates are sought in slices of time, each far longer than the last. This one goes back to floor.
	candidates []time.Time
	floor      time.Time
	slice      time.Duration
	sliceDone  bool
}

const (
	smallBatch, maxBatch = 256, 32 << 10
	// together is how far apart the entries of one record may be.
	together = time.Second
)

func (w *entryWalk) walk(ctx context.Context) (Stop, error) {
	filter := w.Match.Filter()
	skipping := w.source.Candidates != nil && len(filter.Sets) > 0 && w.Context == 0
	start := w.settled
	for size := max(smallBatch, w.Limit+2*lookPast); ; size = min(4*size, maxBatch) {
		ended, err := w.read(ctx, size)
		switch {
		case err != nil:
			return "", err
		case w.stopped != "":
			return w.stopped, nil
		case ended:
			if w.flush(); w.closed || w.stopped != "" {
				return AtLimit, nil
			}
			return AtEnd, nil
		case !skipping || len(w.rows) == w.Limit || w.pendingMatches():
			continue
		case w.settled == start:
			continue // whatever else happens, the next page must start further on
		}
		next, err := w.nextCandidate(ctx, filter)
		switch {
		case err != nil:
			skipping = false // the source cannot preselect after all
		case next.IsZero():
			return AtEnd, nil
		case next.Add(together).Before(w.at.time):
			w.at, w.pending, w.skipped, size = instant{time: next.Add(together)}, nil, true, smallBatch/4
		}
	}
}

// read takes in one batch, and reports whether the source ended.
func (w *entryWalk) read(ctx context.Context, size int) (ended bool, err error) {
	from, read := w.at, 0
	again := from.passed
	err = w.source.Read(ctx, Window{w.Since, from.time}, size+from.passed, func(e Entry) bool {
		switch read++; {
		case w.stopped != "":
			return size-read < 8*smallBatch // finishing a short batch is cheaper than breaking it off
		case again > 0 && e.Time.Equal(from.time):
			again--
			return true
		case e.Time.Equal(w.at.time):
			w.at.passed++
		default:
			w.at = instant{e.Time, 1}
		}
		w.take(e, w.at)
		return true
	})
	// Should the clock have been set back, a batch can end later than it began; reading on would go in circles.
	circling := !from.time.IsZero() && w.at.time.After(from.time)
	if err == nil && circling {
		w.at = instant{time: from.time.Add(-time.Microsecond)}
	}
	return read < size+from.passed, err
}

// nextCandidate is the newest one not yet read, or zero.
func (w *entryWalk) nextCandidate(ctx context.Context, filter match.Filter) (time.Time, error) {
	const atOnce, longest = 256, 30 * 24 * time.Hour
	for {
		w.candidates = slices.DeleteFunc(w.candidates, w.at.time.Before)
		if len(w.candidates) > 0 {
			return w.candidates[0], nil
		}
		until := w.at.time
		if w.slice == 0 || w.sliceDone {
			if w.slice > 0 && w.floor.Equal(w.Since) {
				return time.Time{}, nil
			}
			if w.slice == 0 {
				w.floor = until
			} else if w.floor.Before(w.settled.time) {
				w.settled = instant{time: w.floor}
			}
			w.slice = max(time.Hour, 16*w.slice)
			from := w.floor
			if w.floor = from.Add(-w.slice); w.slice > longest || w.floor.Before(w.Since) {
				w.floor = w.Since
			}
			until = slices.MinFunc([]time.Time{until, from}, time.Time.Compare)
		}
		if w.sliceDone = true; until.Before(w.floor) {
			continue
		}
		var err error
		if w.candidates, err = w.source.Candidates(ctx, Window{w.floor, until}, filter, atOnce); err != nil {
			return time.Time{}, err
		}
		w.sliceDone = len(w.candidates) < atOnce || w.candidates[len(w.candidates)-1].After(until)
	}
}
