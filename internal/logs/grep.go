package logs

import (
	"bytes"
	"cmp"
	"context"
	"errors"

	"github.com/auscult/auscult/internal/logs/match"
)

// Grep selects single lines in the order of their file, where a search finds records from the newest.
type Grep struct {
	Match  *match.Matcher
	Invert bool
	// Before and After are lines of context.
	Before, After int
	// Numbered asks for line numbers, for which a remote file must be brought here whole.
	Numbered bool
}

// Grep visits the selected lines and their context until visit returns false. Of a very long line it gives
// the first piece that matches.
func (f *File) Grep(ctx context.Context, q Grep, visit func(line Line, selected bool) bool) error {
	if err := f.sample(ctx, smallFile, cell); err != nil {
		return err
	}
	g := grepper{Grep: q, sieve: newSieve(Query{Match: q.Match}, f), visit: visit, next: 1, shown: -1}
	g.Numbered = q.Numbered || q.Before+q.After > 0
	take := func(c chunk) error {
		if !g.take(c) {
			return errEnough
		}
		return ctx.Err()
	}
	var err error
	if f.codec != Plain {
		err = g.slider.all(ctx, f, endless, take)
	}
	for at, size := int64(0), int64(smallFile); f.codec == Plain && err == nil && at < f.Size; size = min(16*size, 256<<20) {
		span := Span{at, min(f.Size, (at+size)/cell*cell)}
		wanted := regions{span}
		if !g.Numbered && !q.Invert {
			wanted, err = g.candidatesByHalves(ctx, span)
		}
		if at = span.To; err == nil && len(wanted) > 0 {
			err = g.slider.regions(ctx, f, Plain, wanted, take)
		}
	}
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

type grepper struct {
	Grep
	*sieve
	visit func(Line, bool) bool
	// next is the number of the chunk's first line, shown the offset of the last one visited, and owed the context yet to follow.
	next, owed int
	shown      int64
	// longUntil is how far a long line that has been selected is known to go.
	longUntil int64
}

// candidatesByHalves is candidateRegions, with a second worker for a span that repays one.
func (g *grepper) candidatesByHalves(ctx context.Context, span Span) (found regions, err error) {
	first := span
	var later regions
	var beside group
	if span.Len() > 1<<20 {
		first.To = (span.From + span.To) / 2 / cell * cell
		other := newSieve(g.Query, g.file)
		beside.Go(func() (err error) { later, _, err = other.candidateRegions(ctx, Span{first.To, span.To}); return err })
	}
	found, _, err = g.candidateRegions(ctx, first)
	err = cmp.Or(err, beside.Wait())
	for _, s := range later {
		found.add(s, span)
	}
	return found, err
}

func (g *grepper) take(c chunk) bool {
	p, number := &g.page, g.next
	if first, end := c.lineFrom(c.own.From), c.lineFrom(c.own.To); g.Numbered && first < end {
		g.next += bytes.Count(unterminated(c.buf[first:end]), []byte{'\n'}) + 1
	}
	if c.blank() || !g.Invert && g.owed == 0 && !g.mayHold(c) {
		return true
	}
	p.load(c)
	from, to := p.from(c.own.From), p.from(c.own.To)
	if g.preselect(from, to, !g.filter.PassesAll()); g.Invert || len(g.candidates) > (to-from)/4 {
		p.prepare(from, to)
	}
	show := func(i int, text []byte, selected bool) bool {
		g.shown = p.offset(i)
		return g.visit(shortened(number+i-from, text, p.long(i)), selected)
	}
	for i, candidates := max(from-1, 0), g.candidates; i < to; i++ {
		var text []byte
		matched := false
		if len(candidates) > 0 && candidates[0] == i {
			text, matched = g.matchIn(i)
			candidates = candidates[1:]
		}
		switch {
		case i < from && (!matched || g.Invert):
		case matched != g.Invert:
			for before := max(i-g.Before, 0); before < i; before++ {
				if p.offset(before) > g.shown && p.near(before, i) && !show(before, p.line(before), false) {
					return false
				}
			}
			if g.owed = g.After; !matched {
				text = p.line(i)
			}
			if !show(i, text, true) {
				return false
			}
		case g.owed > 0:
			if g.owed--; !show(i, p.line(i), false) {
				return false
			}
		}
	}
	return true
}

// matchIn gives a line, or a piece of a long one, if that matches once it is redacted.
func (g *grepper) matchIn(i int) (text []byte, matched bool) {
	p, m := &g.page, g.sieve.Match
	if !p.long(i) {
		text = p.line(i)
		return text, m.Matches(text)
	}
	start, end := p.offset(i), p.offset(i+1)
	pieces := Span{start, end}.within(p.own)
	for at := pieces.From; at < pieces.To && start >= g.longUntil && !matched; at = at/cell*cell + cell {
		text, _ = p.piece(i, at)
		matched = m.EndInPiece(text, at > start, end-1 > at/cell*cell+cell+pieceOverlap) >= 0
	}
	if matched || start < g.longUntil {
		g.longUntil = end
	}
	return text, matched
}
