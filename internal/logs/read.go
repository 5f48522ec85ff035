package logs

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/redact"
)

// Line is one redacted line of a file. Its number counts from 1 or, if negative, back from the last line, -1.
type Line struct {
	Number int    `json:"line" fleet:"varies"`
	Text   string `json:"text" fleet:"line"`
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
	// Damage is why no more could be read.
	Damage error
}

const (
	// shownLine is how much of a line Read gives.
	shownLine = 2000
	// longestLine is how far Read looks for the end of a line.
	longestLine = 256 << 20
)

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
	r := reader{Excerpt: Excerpt{Total: -1}, file: f, limit: limit, page: page{mask: f.mask}}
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
	// Of a line that outlasts its chunk: its length so far, and whether its text lies beyond a hole.
	lineSoFar int64
	inHole    bool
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
	if n := len(r.Lines); n > 0 && r.inHole && first < len(c.buf) {
		r.Lines[n-1], r.inHole = r.afterHole(r.Lines[n-1].Number, c.buf, first), false
	}
	if first == end {
		if r.lineSoFar += c.own.Len(); r.lineSoFar > longestLine && len(r.Lines) > 0 {
			return fmt.Errorf("line %d goes on for more than %s", *next-1, measure.Bytes(longestLine))
		}
		return nil
	}
	r.lineSoFar = 0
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
		lineEnd := int(p.stored[i+n+1])
		switch {
		case !bytes.HasPrefix(p.storedLine(i+n), []byte(hole)):
			r.Lines = append(r.Lines, shortened(number+n, p.line(i+n), p.long(i+n)))
		case c.buf[lineEnd-1] == '\n':
			r.Lines = append(r.Lines, r.afterHole(number+n, c.buf, lineEnd))
		default:
			r.Lines, r.inHole = append(r.Lines, Line{Number: number + n, Cut: true}), true
		}
	}
	if r.More = skip+room < lines; r.More {
		return errEnough
	}
	return nil
}

func shortened(number int, text []byte, cut bool) Line {
	end := runeStart(text, shownLine)
	return Line{number, string(text[:end]), cut || end < len(text)}
}

// afterHole is the text of a line that starts with the NULs that copytruncate leaves, given the line's end.
func (r *reader) afterHole(number int, buf []byte, end int) Line {
	from := bytes.LastIndex(buf[:end], []byte(hole))
	if from < 0 {
		return Line{Number: number, Cut: true}
	}
	bare := append(appendBare(nil, unterminated(buf[from+len(hole):end]), false), '\n')
	return shortened(number, unterminated(screened(r.file.mask, append(bare, buf[end:min(len(buf), end+redact.Context)]...), 0, len(bare))), false)
}

func (r *reader) count(ctx context.Context) error {
	next := 1
	err := r.slider.all(ctx, r.file, endless, func(c chunk) error { return r.take(c, &next, endlessLines) })
	r.Total = next - 1
	return err
}

const endlessLines = 1<<31 - 1
