package logs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/auscult/auscult/internal/measure"
)

// block is raw whole lines, buf[from:to], each ending in a line feed and bare of what appendBare removes.
// The rest of buf is context for redaction. It is valid only during the visit.
type block struct {
	file     *File
	offset   int64 // in the file's text; blocks are cut at the same offsets on every run
	buf      []byte
	from, to int
}

// maxTransfer is how much text blocks brings from a remote host.
const maxTransfer = 64 << 20

// blocks visits all the text that may lie in the window, newest files first, but otherwise in no set order.
// Visits with one worker number never overlap. It stops before the deadline, and reports to Missed what it left.
func (s Files) blocks(ctx context.Context, w Window, visit func(worker int, b block)) ([]Coverage, error) {
	early, cancel := Early(ctx)
	defer cancel()
	p := &pour{Files: s, window: w, visit: visit}
	left := int64(maxTransfer)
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
	visit   func(worker int, b block)
	budget  int64
	covered []Coverage
	sliders [workers]slider
	bare    [workers][]byte
}

var errTransfer = fmt.Errorf("over SSH only the newest %s are fetched; narrow the window with since and until", measure.Bytes(maxTransfer))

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
		case at.later || f.stale(p.window):
		case f.codec == Plain:
			err = p.plain(ctx, f)
		default:
			err = p.stream(ctx, f)
		}
		f.Close()
		if errors.Is(err, errTransfer) {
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
	if _, remote := f.raw.(Remote); remote {
		if span.Len() > p.budget {
			span.From, stopped = span.To-max(p.budget, 0), errTransfer
		}
		p.budget -= span.Len()
	}
	// Workers take segments newest first, and finish what they start, so what was read is one stretch.
	const segment = 4 << 20
	var mu sync.Mutex
	reached := span.To
	take := func() Span {
		mu.Lock()
		defer mu.Unlock()
		to := reached
		if ctx.Err() == nil {
			reached = max(span.From, (reached-1)/segment*segment)
		}
		return Span{reached, to}
	}
	finishing, cancel := grace(ctx)
	defer cancel()
	var all errgroup.Group
	for worker := range workers {
		all.Go(func() error {
			for own := take(); own.Len() > 0; own = take() {
				err := p.sliders[worker].regions(finishing, f, Plain, []Span{own}, func(c chunk) error { p.chunk(worker, f, c); return nil })
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := all.Wait(); err != nil {
		stopped = err
	} else if reached > span.From {
		stopped = ErrOutOfTime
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
	_, remote := f.raw.(Remote)
	if remote && f.codec.archive() && f.Size*usualRatio > p.budget {
		return errTransfer
	}
	// This goroutine decodes while the others visit.
	full, empty := make(chan chunk), make(chan []byte, workers)
	var visitors sync.WaitGroup
	for worker := range workers {
		empty <- nil
		visitors.Go(func() {
			for c := range full {
				p.chunk(worker, f, c)
				empty <- c.buf
			}
		})
	}
	err := p.sliders[0].all(ctx, f, endless, func(c chunk) error {
		if remote {
			p.budget -= c.own.Len()
		}
		c.buf = append((<-empty)[:0], c.buf...)
		full <- c
		return nil
	})
	close(full)
	visitors.Wait()
	if err != nil {
		p.covered = append(p.covered, f.coverage(Some, 0))
	} else {
		p.covered = append(p.covered, f.coverage(All, f.Size))
	}
	return err
}

func (p *pour) chunk(worker int, f *File, c chunk) {
	if c.blank() {
		return
	}
	breakAtHoles(c.buf)
	b := block{file: f, offset: c.own.From, buf: c.buf, from: c.lineFrom(c.own.From), to: c.lineFrom(c.own.To)}
	if b.from == b.to {
		return
	}
	if c.dressed() || b.buf[b.to-1] != '\n' || hasLongLine(b.buf[b.from:b.to]) {
		bare := p.bare[worker][:0]
		var ends [3]int
		for i, part := range [...][]byte{c.buf[:b.from], c.buf[b.from:b.to], c.buf[b.to:]} {
			for line := range bytes.Lines(part) {
				bare = append(appendBare(bare, clipLong(bytes.TrimSuffix(line, []byte("\n"))), c.base == 0 && len(bare) == 0), '\n')
			}
			ends[i] = len(bare)
		}
		p.bare[worker], b.buf, b.from, b.to = bare, bare, ends[0], ends[1]
	}
	p.visit(worker, b)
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
