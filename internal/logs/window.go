package logs

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/auscult/auscult/internal/logs/stamp"
)

// Window bounds lines in time, both ends included. Either may be zero.
type Window struct{ Since, Until time.Time }

// IsZero reports whether it bounds nothing.
func (w Window) IsZero() bool { return w.Since.IsZero() && w.Until.IsZero() }

// Holds reports whether a moment is inside.
func (w Window) Holds(t time.Time) bool {
	return (w.Since.IsZero() || !t.Before(w.Since)) && (w.Until.IsZero() || !t.After(w.Until))
}

const (
	// disorder is how late a line may be written, as by a server that stamps a request when it starts.
	disorder = 2 * time.Minute
	// A file of up to unbisected bytes is read whole, so that no order of lines can hide one.
	unbisected = 1 << 20
	// Bisection stops at this width, and then steps back by as much.
	resolution = 64 << 10
)

func (w Window) widened() Window {
	if !w.Since.IsZero() {
		w.Since = w.Since.Add(-disorder)
	}
	if !w.Until.IsZero() {
		w.Until = w.Until.Add(disorder)
	}
	return w
}

// timeOf is the median time of the first lines of a stretch, which one stray line cannot move, or zero.
func (f *File) timeOf(text []byte, fromLineStart bool) time.Time {
	const enough = 15
	parser := stamp.NewParser(f.Zone, f.Modified)
	var times []int64
	var bare []byte
	for line := range bytes.Lines(text) {
		if fromLineStart {
			bare = appendBare(bare[:0], bytes.Trim(line, "\x00\n"), true)
			if t := parser.Parse(bare).Time; t != 0 {
				times = append(times, t)
			}
		}
		if fromLineStart = true; len(times) == enough {
			break
		}
	}
	if len(times) == 0 {
		return time.Time{}
	}
	slices.Sort(times)
	return time.Unix(0, times[(len(times)-1)/2]).In(f.Zone)
}

// began is about when the file's first lines were written, or zero.
func (f *File) began() time.Time { return f.timeOf(f.start, true) }

// ended is about when the last lines of a plain file were written, or zero.
func (f *File) ended() time.Time {
	if t := f.timeOf(f.tail[max(0, len(f.tail)-4<<10):], false); !t.IsZero() {
		return t
	}
	return f.timeOf(f.tail, false)
}

// overshoot guesses how much of a located span lies past the window's end, at the file's mean rate.
func (f *File) overshoot(located Span) int64 {
	if located.To == f.Size {
		return 0
	}
	return int64(float64(f.Size) * float64(disorder) / float64(max(f.ended().Sub(f.began()), disorder)))
}

// dated reports whether lines at either end carry times. Where both ends are holes, it supposes so, as of most logs.
func (f *File) dated() bool {
	return !f.began().IsZero() || f.codec == Plain && (!f.timeOf(f.tail, false).IsZero() || allNUL(f.start) && allNUL(f.tail))
}

// timeAt is the time of the lines that follow an offset, or zero.
func (f *File) timeAt(ctx context.Context, off int64) (t time.Time, err error) {
	// The second size sees past a long stack trace.
	for _, size := range []int{4 << 10, resolution / 2} {
		var text []byte
		if text, err = f.read(ctx, make([]byte, size), off); err != nil {
			break
		}
		if t = f.timeOf(text, off == 0); !t.IsZero() {
			break
		}
	}
	return t, err
}

// locate is the part of a plain file that can hold lines of the window.
func (f *File) locate(ctx context.Context, w Window) (Span, error) {
	whole := Span{0, f.Size}
	if w.IsZero() || f.Size <= unbisected {
		return whole, nil
	}
	first, last := mark{0, f.began()}, mark{f.Size, f.ended()}
	if last.time.IsZero() || last.time.Before(first.time) {
		return whole, nil
	}
	w = w.widened()
	from, to := whole, whole
	var both group
	if !w.Since.IsZero() {
		both.Go(func() (err error) { from, err = f.bisect(ctx, first, last, w.Since); return err })
	}
	if !w.Until.IsZero() {
		both.Go(func() (err error) { to, err = f.bisect(ctx, first, last, w.Until); return err })
	}
	err := both.Wait()
	return Span{(from.From - resolution) / cell * cell, (to.To + resolution) / cell * cell}.within(whole), err
}

// mark is the time at an offset.
type mark struct {
	offset int64
	time   time.Time
}

// bisect narrows down where a moment falls. Each round is one round trip, and probes on both sides of
// where a steady rate would put the moment, and halfway, so it is quick on a steady log and sure on any.
// It gives the whole file if the clock is seen to have gone back.
func (f *File) bisect(ctx context.Context, low, high mark, moment time.Time) (Span, error) {
	if moment.Before(low.time) {
		return Span{0, 0}, nil
	}
	if moment.After(high.time) {
		return Span{f.Size - resolution, f.Size}, nil
	}
	for steady := true; high.offset-low.offset > resolution; {
		width, share := high.offset-low.offset, 0.5
		if !low.time.IsZero() && high.time.After(low.time) {
			share = float64(moment.Sub(low.time)) / float64(high.time.Sub(low.time))
		}
		guess, slack := low.offset+int64(share*float64(width)), max(width/256, resolution/2)
		offsets := []int64{guess - slack, guess + slack}
		if !steady {
			offsets = append(offsets, low.offset+width/2)
		}
		offsets = slices.DeleteFunc(offsets, func(off int64) bool { return off <= low.offset || off >= high.offset })
		slices.Sort(offsets)
		times := make([]time.Time, len(offsets))
		var probes group
		for i, off := range offsets {
			probes.Go(func() (err error) { times[i], err = f.timeAt(ctx, off); return err })
		}
		if err := probes.Wait(); err != nil {
			return Span{}, err
		}
		for i, t := range times {
			switch {
			case t.IsZero() || offsets[i] >= high.offset:
			case t.Before(low.time.Add(-disorder)) || t.After(high.time.Add(disorder)):
				return Span{0, f.Size}, nil
			case t.Before(moment):
				low = mark{offsets[i], t}
			default:
				high = mark{offsets[i], t}
			}
		}
		left := high.offset - low.offset
		if !steady && left > width*3/4 {
			break // a stretch without times
		}
		steady = left < width/16
	}
	return Span{low.offset, high.offset}, nil
}
