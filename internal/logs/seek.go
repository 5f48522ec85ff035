package logs

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math"
)

// countLines counts the line breaks in a span.
func (r *reader) countLines(ctx context.Context, s Span) (breaks int, err error) {
	if remote := r.file.remote(s); remote != nil {
		return remote.CountLines(ctx, s)
	}
	buf := make([]byte, min(step, s.Len()))
	for at := s.From; at < s.To; at += step {
		text, err := r.file.read(ctx, buf[:min(step, s.To-at)], at)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return 0, err
		}
		breaks += bytes.Count(text, []byte{'\n'})
	}
	return breaks, nil
}

// milestone is how many line breaks lie within a distance of where counting began.
type milestone struct {
	distance int64
	breaks   int
}

// towards guesses the distance to a number of breaks, were the lines as long as those between m and other.
func (m milestone) towards(other milestone, breaks int) float64 {
	perLine := math.Abs(float64(other.distance-m.distance)) / max(math.Abs(float64(other.breaks-m.breaks)), 1)
	return perLine * math.Abs(float64(breaks-m.breaks))
}

// nearby is how close to a line pass gets. The sample holds that much.
const nearby = smallFile / 2

// pass moves through a span, from its start or its end, over as much as holds at most so many line breaks,
// give or take nearby. It returns what is left, and the breaks passed.
//
// Each count may be a round trip, so it aims by the length of lines so far, a little beyond the goal,
// and then closes in from whichever side is nearer.
func (r *reader) pass(ctx context.Context, in Span, breaks int, backwards bool) (Span, int, error) {
	between := func(a, b int64) Span {
		if backwards {
			return Span{in.To - b, in.To - a}
		}
		return Span{in.From + a, in.From + b}
	}
	var short, beyond milestone
	advance := func(from milestone, by int64) error {
		to := milestone{from.distance + by, from.breaks}
		n, err := r.countLines(ctx, between(min(from.distance, to.distance), max(from.distance, to.distance)))
		if to.breaks += n * cmp.Compare(by, 0); to.breaks > breaks {
			beyond = to
		} else {
			short = to
		}
		return err
	}
	const slack = nearby / 8
	for by, stretch := float64(nearby), 1.0; beyond.distance == 0 && short.distance < in.Len(); stretch *= 4 {
		if err := advance(short, min(int64(by), in.Len()-short.distance)); err != nil {
			return in, 0, err
		}
		// A few long lines at first must not send it through all of a large file.
		by = min((short.towards(milestone{}, breaks)+slack)*stretch, max(8*float64(short.distance), 64<<20))
	}
	for stretch := 1.125; beyond.distance-short.distance > nearby; {
		width, from, other := beyond.distance-short.distance, short, beyond
		if beyond.breaks-breaks < breaks-short.breaks {
			from, other = beyond, short
		}
		by := int64(min((from.towards(other, breaks)+slack)*stretch, float64(width/2)))
		if err := advance(from, by*int64(cmp.Compare(other.distance, from.distance))); err != nil {
			return in, 0, err
		}
		// Where lengths are uneven the aim is poor, and this turns it into bisection.
		if beyond.distance-short.distance > width/2 {
			stretch *= 4
		}
	}
	return between(short.distance, in.Len()), short.breaks, nil
}

// seek finds a start shortly before a line.
func (r *reader) seek(ctx context.Context, line int) (start, error) {
	if line == 1 {
		return start{0, 1}, nil
	}
	// A break just before the offset starts a line at it, so the last byte passed is not counted as passed.
	left, passed, err := r.pass(ctx, Span{0, r.file.Size - 1}, line-2, false)
	if left.From == 0 {
		return start{0, 1}, err
	}
	return start{left.From + 1, passed + 2}, err
}

// seekBack finds a start shortly before a line that is counted from the end.
func (r *reader) seekBack(ctx context.Context, line int) (start, error) {
	left, passed, err := r.pass(ctx, Span{0, r.file.Size - 1}, -line-1, true)
	if err != nil {
		return start{}, err
	}
	last := Span{max(0, left.To-nearby), left.To}
	n, err := r.countLines(ctx, last)
	if err != nil {
		return start{}, err
	}
	if passed += n; last.From == 0 {
		r.Total = passed + 1
		return start{0, 1}, nil
	}
	return start{last.From + 1, -passed}, nil
}
