package logs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/auscult/auscult/internal/status"
)

// follower follows one log back through its rotated copies.
type follower struct {
	source Files
	query  Query
	paths  []string
	// soon is until when an archive counts as having had the call's time to itself.
	soon time.Time

	rows    []row
	matches int
	// reached is where to go on once every row has been shown, if begun.
	reached position
	begun   bool
	stopped Stop
	covered []Coverage
	note    string
}

// row is a run, with the position that follows it and a time to order it among other logs' rows.
type row struct {
	run
	next  position
	order time.Time
}

func (t *follower) follow(ctx context.Context) error {
	t.stopped = AtEnd
	first, upTo := 0, int64(endless)
	var f *File
	if t.begun {
		var err error
		if f, first, err = t.resume(ctx); f == nil {
			return err
		}
		upTo = t.reached.offset
	}
	for i := first; i < len(t.paths) && t.stopped == AtEnd; i, f, upTo = i+1, nil, endless {
		if len(t.rows) >= t.query.Limit {
			t.stopped = AtLimit
			break
		}
		err := ctx.Err()
		if f == nil && err == nil {
			f, err = t.source.open(ctx, t.paths[i])
		}
		switch {
		case f != nil:
			at := t.source.place(f, t.query.Window)
			if at.outside {
				t.covered = append(t.covered, f.coverage(InWindow, 0))
			} else if upTo > 0 {
				t.search(ctx, f, i, upTo)
			}
			if f.Close(); at.last {
				return nil
			}
		case ctx.Err() != nil:
			t.stopped = AtDeadline
		default:
			if err := t.source.skip(t.paths[i], err, &t.covered); err != nil {
				return err
			}
		}
	}
	return nil
}

// resume finds the file that the cursor was in, under whatever name it now has.
func (t *follower) resume(ctx context.Context) (*File, int, error) {
	was := t.reached
	for n := range t.paths {
		i := (was.copy + n) % len(t.paths)
		f, err := t.source.open(ctx, t.paths[i])
		switch {
		case err == nil && f.fingerprint(was.file.lines) == was.file && (f.codec != Plain || f.Size >= was.offset):
			if i != was.copy {
				t.note = fmt.Sprintf("the log was rotated since the previous page, which continues in %s", f.Path)
			}
			return f, i, nil
		case err == nil:
			f.Close()
		case ctx.Err() != nil:
			t.stopped = AtDeadline
			return nil, 0, nil
		case i == 0 && !t.source.Directory:
			return nil, 0, err
		}
	}
	err := status.Errorf(status.NotFound,
		"%s was truncated or rotated away since the previous page, and no copy has those lines; leave out the cursor to start again", t.paths[0])
	if t.source.Directory {
		t.source.Missed("the rest of "+t.paths[0], err)
		return nil, 0, nil
	}
	return nil, 0, err
}

// search reads one file, up to an offset.
func (t *follower) search(ctx context.Context, f *File, index int, upTo int64) {
	at := position{index, f.fingerprint(fingerprintLines), upTo}
	sieves := func() *sieve { return newSieve(t.query, f) }
	var err error
	if f.codec == Plain {
		err = t.plain(ctx, f, at, sieves)
	} else {
		err = t.stream(ctx, f, at, sieves())
	}
	if err != nil {
		t.source.Missed("part of "+f.Path, err)
	}
}

func (t *follower) plain(ctx context.Context, f *File, at position, sieves func() *sieve) error {
	span, err := f.locate(ctx, t.query.Window)
	if err != nil {
		span = Span{0, f.Size}
	}
	scan := scan{file: f, sieves: sieves, late: span.To - f.overshoot(span), wanted: t.wanted}
	span.To = max(span.From, min(span.To, at.offset))
	at.offset = span.To
	if err == nil {
		err = scan.segments(ctx, span, func(runs []run, reached int64) bool {
			if at.offset = reached; !t.take(f, at, runs) {
				at.offset = t.rows[len(t.rows)-1].oldest
			} else if reached > span.From && len(t.rows) == t.query.Limit && t.rows[len(t.rows)-1].oldest-reached > foldGap {
				t.stopped, at.offset = AtLimit, t.rows[len(t.rows)-1].oldest
			} else if reached > span.From && t.matches > maxRepeats {
				t.stopped = AtFlood
			}
			return t.stopped == AtEnd
		})
	}
	if err != nil && ctx.Err() != nil {
		t.stopped, err = AtDeadline, nil
	}
	covered := f.coverage(All, span.To-at.offset)
	switch {
	case t.stopped == AtLimit:
		last := t.rows[len(t.rows)-1]
		if covered.Part, covered.BackTo = Some, last.First; last.Count == 1 {
			covered.BackTo = last.Time
		}
	case t.stopped != AtEnd || err != nil:
		finishing, cancel := grace(ctx)
		defer cancel()
		covered.Part = Some
		covered.BackTo, _ = f.timeAt(finishing, at.offset)
	case t.query.IsZero() && span.To < f.Size:
		covered.Part = Rest
	}
	if t.stopped == AtEnd {
		at.offset = 0
	}
	if t.covered = append(t.covered, covered); f.Size > 0 {
		t.reached, t.begun = at, true
	}
	return err
}

func (t *follower) stream(ctx context.Context, f *File, at position, s *sieve) error {
	alone := time.Now().Before(t.soon)
	runs, err := s.stream(ctx, at.offset)
	if err != nil && ctx.Err() != nil {
		// An archive is read from its start, so a part is no progress; but one that no call could finish must be passed.
		if t.stopped = AtDeadline; !alone {
			return nil
		}
		err = errors.New("it could not be expanded within the time limit, so its newest lines were not searched")
	}
	covered := f.coverage(All, f.Size)
	if err != nil {
		covered = f.coverage(Some, 0)
	} else if at.offset < endless {
		covered.Part = Rest
	}
	if at.offset = 0; !t.take(f, at, runs) {
		at.offset = t.rows[len(t.rows)-1].oldest
	}
	t.covered, t.reached, t.begun = append(t.covered, covered), at, true
	return err
}

// wanted is how many rows the page can still take, counting one that may fold into its last.
func (t *follower) wanted() int { return t.query.Limit - max(len(t.rows)-1, 0) }

// take adds runs to the page, and reports whether all of them fitted.
func (t *follower) take(f *File, at position, runs []run) bool {
	for i := range runs {
		r := &runs[i]
		full := len(t.rows) == t.query.Limit
		if n := len(t.rows); n > 0 && t.rows[n-1].next.copy == at.copy && t.rows[n-1].repeats(r.likeness) &&
			(!full || t.rows[n-1].oldest-r.newest <= foldGap) {
			t.rows[n-1].absorb(r)
			t.rows[n-1].next.offset = r.oldest
		} else if full {
			t.stopped = AtLimit
			return false
		} else {
			next := row{*r, position{at.copy, at.file, r.oldest}, r.Time}
			if r.Time.IsZero() {
				next.order = f.Modified
			}
			t.rows = append(t.rows, next)
		}
		t.matches += r.Count
	}
	return true
}
