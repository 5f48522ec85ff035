package logs

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/auscult/auscult/internal/logs/stamp"
)

// baselineBudget is how much text from before the window is read.
const baselineBudget = 16 << 20

// Summarise reads the window and then its baseline. The coverage is the window's.
func (s Files) Summarise(ctx context.Context, q SummaryQuery) (Summary, []Coverage, error) {
	sum := NewSummariser(q)
	for _, log := range s.Logs {
		for _, path := range log {
			sum.logOf[path] = log[0]
		}
	}
	covered, err := sum.read(ctx, s, q.Window, false)
	if baseline, ok := q.Baseline(); ok && err == nil {
		// The summary says how far back the baseline goes, so a shorter one is no gap.
		s.Budget, s.Missed = baselineBudget, func(string, error) {}
		_, err = sum.read(ctx, s, baseline, true)
	}
	if err != nil {
		return Summary{}, nil, err
	}
	return sum.Summary(slices.ContainsFunc(covered, func(c Coverage) bool { return c.Part == Some })), covered, nil
}

func (s *Summariser) read(ctx context.Context, files Files, w Window, before bool) ([]Coverage, error) {
	return files.deal(ctx, w, len(s.lanes), func(lane int, b block) { s.block(s.lanes[lane], b, before) })
}

// deal hands the blocks to the lanes in turn, whichever worker holds them. One lane's visits are in order.
func (s Files) deal(ctx context.Context, w Window, lanes int, visit func(lane int, b block)) ([]Coverage, error) {
	turn := sync.NewCond(new(sync.Mutex))
	done, failed := make([]int, lanes), make([]error, lanes)
	covered, err := s.blocks(ctx, w, func(_ int, b block) {
		lane := b.seq % lanes
		turn.L.Lock()
		for done[lane] != b.seq/lanes {
			turn.Wait()
		}
		turn.L.Unlock()
		if failed[lane] == nil {
			failed[lane] = contained(func() error { visit(lane, b); return nil })
		}
		turn.L.Lock()
		done[lane]++
		turn.L.Unlock()
		turn.Broadcast()
	})
	return covered, cmp.Or(err, cmp.Or(failed...))
}

// Texts visits the redacted lines that may lie in the window, many at a time. Text is valid only during the visit.
func (s Files) Texts(ctx context.Context, w Window, visit func(file Meta, text []byte)) error {
	_, err := s.deal(ctx, w, 1, func(_ int, b block) { visit(b.file.Meta, screened(b.file.mask, b.buf, b.from, b.to)) })
	return err
}

func (s *Summariser) block(l *lane, b block, before bool) {
	parser := stamp.NewParser(b.file.Zone, b.file.Modified)
	// A stack trace belongs to the block that has its first line.
	from, to := b.from, traceEnd(parser, b.buf, b.to)
	if b.offset > 0 {
		from = min(to, traceEnd(parser, b.buf, from))
	}
	seen := l.log(s.logOf[b.file.Path])
	l.read(parser, screened(b.file.mask, b.buf, from, to), lastTime(parser, b.buf[:from]), func(r *summaryRecord) {
		r.Origin = b.file.Path
		l.fold(r, seen, before)
	})
}

// traceEnd passes the lines at buf[at:] that continue the one before.
func traceEnd(p *stamp.Parser, buf []byte, at int) int {
	for limit := at + reach; at < limit; {
		n := bytes.IndexByte(buf[at:], '\n')
		if n < 0 {
			break
		}
		if h := p.Parse(buf[at : at+n]); !h.Continues() {
			break
		}
		at += n + 1
	}
	return at
}

// lastTime is that of the last dated line in text, whose first line may be cut, or 0.
func lastTime(p *stamp.Parser, text []byte) int64 {
	for end := len(text) - 1; end > 0; {
		start := bytes.LastIndexByte(text[:end], '\n')
		if start < 0 {
			break
		}
		if t := p.Parse(text[start+1 : end]).Time; t != 0 {
			return t
		}
		end = start
	}
	return 0
}
