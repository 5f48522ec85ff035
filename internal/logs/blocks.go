package logs

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/auscult/auscult/internal/measure"
)

// block is raw whole lines, buf[from:to], each ending in a line feed and bare of what appendBare removes.
// The rest of buf is context for redaction. It is valid only during the visit.
type block struct {
	file *File
	// seq counts the blocks of a call from 0, in the order that workers get them. Each is visited, even if empty.
	seq int
	// offset is the same on every run.
	offset   int64
	buf      []byte
	from, to int
}

// defaultBudget applies when Files sets none.
const defaultBudget = 64 << 20

// blocks visits all the text that may lie in the window, newest files first.
// Visits with one worker number never overlap. It stops before the deadline, and reports to Missed what it left.
func (s Files) blocks(ctx context.Context, w Window, visit func(worker int, b block)) ([]Coverage, error) {
	early, cancel := Early(ctx)
	defer cancel()
	left := cmp.Or(s.Budget, defaultBudget)
	p := &pour{
		Files: s, window: w, full: make(chan block), empty: make(chan []byte, workers+1),
		spent: fmt.Errorf("over SSH only the newest %s are fetched; narrow the window with since and until", measure.Bytes(left)),
	}
	var visitors sync.WaitGroup
	defer visitors.Wait()
	defer close(p.full)
	p.empty <- nil
	for worker := range workers {
		p.empty <- nil
		visitors.Go(func() {
			for b := range p.full {
				visit(worker, b)
				p.empty <- b.buf
			}
		})
	}
	for i, log := range s.Logs {
		share := left / int64(len(s.Logs)-i)
		p.budget = share
		if err := p.log(early, log); err != nil {
			return nil, err
		}
		left -= share - max(p.budget, 0)
	}
	return p.covered, ctx.Err()
}

type pour struct {
	Files
	window  Window
	budget  int64
	spent   error // says that the budget is
	covered []Coverage
	slider  slider
	seq     int
	full    chan block
	empty   chan []byte
}

func (p *pour) budgeted(f *File) bool {
	_, remote := f.raw.(Remote)
	return remote || p.Budget > 0
}

func (p *pour) log(ctx context.Context, paths []string) error {
	var stopped error
	for _, path := range paths {
		if ctx.Err() != nil {
			stopped = ErrOutOfTime
		}
		if stopped != nil {
			p.Missed(path, stopped)
			continue
		}
		f, err := p.open(ctx, path)
		if err != nil {
			if err := p.skip(path, err, &p.covered); err != nil {
				return err
			}
			continue
		}
		at := p.place(f, p.window)
		switch {
		case at.outside:
		case f.codec == Plain:
			err = p.plain(ctx, f)
		default:
			err = p.stream(ctx, f)
		}
		f.Close()
		if errors.Is(err, p.spent) {
			stopped = err
		} else if err != nil && ctx.Err() != nil {
			err = ErrOutOfTime
		}
		if err != nil {
			p.Missed("part of "+path, err)
		}
		if at.last {
			break
		}
	}
	return nil
}

func (p *pour) plain(ctx context.Context, f *File) error {
	span, err := f.locate(ctx, p.window)
	if err != nil {
		return err
	}
	var stopped error
	if p.budgeted(f) {
		if span.Len() > p.budget {
			span.From, stopped = span.To-max(p.budget, 0), p.spent
		}
		p.budget -= span.Len()
	}
	// Segments go newest first, and one that is begun is finished, so what was read is one stretch.
	const segment = 4 << 20
	finishing, cancel := grace(ctx)
	defer cancel()
	reached := span.To
	for reached > span.From {
		own := Span{max(span.From, (reached-1)/segment*segment), reached}
		if err = ctx.Err(); err == nil {
			err = p.slider.regions(finishing, f, Plain, []Span{own}, func(c chunk) error { p.handOut(f, c); return nil })
		}
		if err != nil {
			stopped = err
			break
		}
		reached = own.From
	}
	covered := f.coverage(All, span.To-reached)
	if stopped != nil {
		covered.Part = Some
		covered.BackTo, _ = f.timeAt(finishing, reached)
	}
	p.covered = append(p.covered, covered)
	return stopped
}

func (p *pour) stream(ctx context.Context, f *File) error {
	const usualRatio = 8
	budgeted := p.budgeted(f)
	if budgeted && f.codec.archive() && f.Size*usualRatio > p.budget {
		return p.spent
	}
	err := p.slider.all(ctx, f, endless, func(c chunk) error {
		if budgeted {
			p.budget -= c.own.Len()
		}
		p.handOut(f, c)
		return nil
	})
	if err != nil {
		p.covered = append(p.covered, f.coverage(Some, 0))
	} else {
		p.covered = append(p.covered, f.coverage(All, f.Size))
	}
	return err
}

// handOut passes a copy of the chunk to a worker, so that reading goes on meanwhile.
func (p *pour) handOut(f *File, c chunk) {
	if c.blank() {
		return
	}
	breakAtHoles(c.buf)
	b := block{
		file: f, seq: p.seq, offset: c.own.From,
		buf: (<-p.empty)[:0], from: c.lineFrom(c.own.From), to: c.lineFrom(c.own.To),
	}
	if b.from == b.to || !c.dressed() && c.buf[b.to-1] == '\n' && !hasLongLine(c.buf[b.from:b.to]) {
		b.buf = append(b.buf, c.buf...)
	} else {
		var ends [3]int
		for i, part := range [...][]byte{c.buf[:b.from], c.buf[b.from:b.to], c.buf[b.to:]} {
			for line := range bytes.Lines(part) {
				first := c.base == 0 && len(b.buf) == 0
				b.buf = append(appendBare(b.buf, clipLong(bytes.TrimSuffix(line, []byte("\n"))), first), '\n')
			}
			ends[i] = len(b.buf)
		}
		b.from, b.to = ends[0], ends[1]
	}
	p.seq++
	p.full <- b
}

// lineFrom is the index of the first line that starts at the offset or after it.
func (c chunk) lineFrom(offset int64) int {
	if offset == 0 {
		return 0
	}
	at := int(offset - c.base)
	if n := bytes.IndexByte(c.buf[at-1:], '\n'); n >= 0 {
		return at + n
	}
	return len(c.buf)
}

// hasLongLine may also be true of a line half as long as maxLine.
func hasLongLine(text []byte) bool {
	for part := range slices.Chunk(text, maxLine/2) {
		if len(part) == maxLine/2 && bytes.IndexByte(part, '\n') < 0 {
			return true
		}
	}
	return false
}

// clipLong cuts a long line between words, since part of a token would not be recognised as a secret.
func clipLong(line []byte) []byte {
	if len(line) <= maxLine {
		return line
	}
	return line[:max(bytes.LastIndexAny(line[:maxLine], " \t,"), maxLine/2)]
}
