package logs

import (
	"bytes"
	"context"
	"errors"
	"slices"
)

// countLines counts line breaks in consecutive spans.
func (r *reader) countLines(ctx context.Context, spans []Span) ([]int, error) {
	if remote := r.file.remote(Span{spans[0].From, spans[len(spans)-1].To}); remote != nil {
		return remote.CountLines(ctx, spans)
	}
	counts, buf := make([]int, len(spans)), make([]byte, step)
	for i, s := range spans {
		for at := s.From; at < s.To; at += step {
			text, err := r.file.read(ctx, buf[:min(step, s.To-at)], at)
			if err = errors.Join(err, ctx.Err()); err != nil {
				return nil, err
			}
			counts[i] += bytes.Count(text, []byte{'\n'})
		}
	}
	return counts, nil
}

// pass moves through a span, from its start or its end, over as much as holds at most so many line breaks,
// give or take a step. It returns what is left, and the breaks passed.
func (r *reader) pass(ctx context.Context, left Span, breaks int, backwards bool) (Span, int, error) {
	const parts = 8
	passed := 0
	for size, narrowing := int64(smallFile/2), false; left.Len() > 0 && size >= smallFile/2; {
		var spans []Span
		for at := int64(0); at < left.Len() && len(spans) < parts && (size > smallFile/2 || narrowing || at == 0); at += size {
			if backwards {
				spans = slices.Insert(spans, 0, Span{left.To - at - size, left.To - at}.within(left))
			} else {
				spans = append(spans, Span{left.From + at, left.From + at + size}.within(left))
			}
		}
		counts, err := r.countLines(ctx, spans)
		if err != nil {
			return left, 0, err
		}
		if backwards {
			slices.Reverse(spans)
			slices.Reverse(counts)
		}
		for i, s := range spans {
			if passed+counts[i] > breaks {
				narrowing = true
				break
			}
			if passed += counts[i]; backwards {
				left.To = s.From
			} else {
				left.From = s.To
			}
		}
		if narrowing {
			size /= parts
		} else {
			size = min(size*parts, 64<<20)
		}
	}
	return left, passed, nil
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
	last := Span{max(0, left.To-smallFile/2), left.To}
	counts, err := r.countLines(ctx, []Span{last})
	if err != nil {
		return start{}, err
	}
	if passed += counts[0]; last.From == 0 {
		r.Total = passed + 1
		return start{0, 1}, nil
	}
	return start{last.From + 1, -passed}, nil
}
