package logs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
)

// Line is one redacted line of a file. Its number counts from 1 or, if negative, back from the last line, -1.
type Line struct {
	Number int    `json:"line"`
	Text   string `json:"text"`
	// Cut says that only the line's start is given.
	Cut bool `json:"cut,omitempty"`
}

// Excerpt is consecutive lines of a file.
type Excerpt struct {
	Lines []Line
	// Total is the file's number of lines, or -1 if they were not counted.
	Total int
	// More says that lines follow.
	More bool
	// Stored names the compression or encoding that was undone.
	Stored string
	// Damage is why an archive ended early.
	Damage error
}

// shownLine is how much of a line Read gives.
const shownLine = 2000

var errEnough = errors.New("enough lines")

// Read gives up to limit lines, starting with line from. An ordinary file costs one round trip.
func (f *File) Read(ctx context.Context, from, limit int) (Excerpt, error) {
	head, tail := int64(smallFile), int64(cell)
	if from < 0 {
		head, tail = startSize, smallFile
	}
	if err := f.sample(ctx, head, tail); err != nil {
		return Excerpt{}, err
	}
	r := reader{Excerpt: Excerpt{Total: -1}, file: f, limit: limit}
	if f.codec != unsized {
		r.Stored = string(f.codec)
	}
	early, cancel := Early(ctx)
	defer cancel()
	err := r.read(early, from)
	switch {
	case err == nil || errors.Is(err, errEnough):
		return r.Excerpt, nil
	case early.Err() != nil && len(r.Lines) == 0:
		return Excerpt{}, fmt.Errorf("line %d of %s was not reached in time; log_search finds lines by text or time: %w", from, f.Path, early.Err())
	case early.Err() != nil:
		r.More = true
	case len(r.Lines) == 0 && r.Total <= 0:
		return Excerpt{}, fmt.Errorf("%s: %w", f.Path, err)
	default:
		r.Damage = err
	}
	return r.Excerpt, nil
}

type reader struct {
	Excerpt
	file   *File
	limit  int
	slider slider
	page   page
}

// start is a place to read from: the first line that starts at the offset or after it has this number.
type start struct {
	offset int64
	number int
}

func (r *reader) read(ctx context.Context, from int) (err error) {
	f, at := r.file, start{0, 1}
	switch whole := int64(len(f.head)) == f.Size; {
	case f.codec == Plain && whole:
		r.Total = bytes.Count(unterminated(f.head), []byte{'\n'}) + min(1, len(f.head))
	case f.codec != Plain && (from < 0 || whole && f.Size < startSize):
		if err := r.count(ctx); ctx.Err() != nil {
			return err
		}
	case f.codec == Plain && from < 0:
		at, err = r.seekBack(ctx, from)
	case f.codec == Plain:
		at, err = r.seek(ctx, from)
	}
	if err != nil {
		return err
	}
	if from < 0 && r.Total >= 0 {
		from = max(1, r.Total+1+from)
	}
	next := at.number
	visit := func(c chunk) error { return r.take(c, &next, from) }
	if f.codec != Plain {
		err = r.slider.all(ctx, f, endless, visit)
	}
	// The first span is served by the sample. Later ones grow, to pass a long line in few round trips.
	for size := int64(smallFile / 2); f.codec == Plain && err == nil && at.offset < f.Size; size = min(4*size, 16<<20) {
		own := Span{at.offset, min(f.Size, (at.offset+size)/cell*cell)}
		at.offset, err = own.To, r.slider.regions(ctx, f, Plain, []Span{own}, visit)
	}
	if err == nil && next > 0 {
		r.Total = next - 1
	}
	return err
}

// take adds the chunk's lines that are numbered from on. next is the number of its first.
func (r *reader) take(c chunk, next *int, from int) error {
	first, end := c.lineFrom(c.own.From), c.lineFrom(c.own.To)
	if first == end {
		return nil
	}
	lines := bytes.Count(unterminated(c.buf[first:end]), []byte{'\n'}) + 1
	number, skip := *next, max(0, from-*next)
	if *next += lines; skip >= lines {
		return nil
	}
	p := &r.page
	p.load(c)
	i := p.from(c.own.From)
	room := min(lines-skip, r.limit-len(r.Lines))
	p.prepare(i+skip, i+skip+room)
	for n := skip; n < skip+room; n++ {
		text := p.line(i + n)
		if p.long(i + n) {
			text = bytes.Trim(text, "\x00")
		}
		cut := runeStart(text, shownLine)
		r.Lines = append(r.Lines, Line{number + n, string(text[:cut]), cut < len(text) || p.long(i+n)})
	}
	if r.More = skip+room < lines; r.More {
		return errEnough
	}
	return nil
}

func (r *reader) count(ctx context.Context) error {
	next := 1
	err := r.slider.all(ctx, r.file, endless, func(c chunk) error { return r.take(c, &next, endlessLines) })
	r.Total = next - 1
	return err
}

const endlessLines = 1<<31 - 1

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
