package logs

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/auscult/auscult/internal/logs/match"
	"github.com/auscult/auscult/internal/logs/stamp"
)

// sieve finds the wanted records in the chunks of one file. Each goroutine has its own.
//
// The filter chooses which lines are looked at, and everything else is decided on redacted lines. A record
// belongs to the chunk that holds its first matching line, whose offset is its position.
type sieve struct {
	Query
	file    *File
	dated   bool
	filter  match.Filter
	scanner *match.Scanner
	// spread is how far before a line that passes the filter a record's position may lie.
	spread int64
	parser *stamp.Parser
	slider slider
	page   page

	candidates []int
	record     record
	// recent saves redacting and parsing a line again for its neighbours' sake.
	recent [8]struct {
		index int // plus one
		line
	}
	lastStart, lastTime lookBack
}

func newSieve(q Query, f *File) *sieve {
	s := &sieve{Query: q, file: f, dated: f.dated(), filter: q.Match.Filter().Tuned(f.start), parser: stamp.NewParser(f.Zone, f.Modified)}
	if s.page.mask = f.mask; f.mask != nil {
		s.filter = q.Match.Filter().Masked().Tuned(f.start)
	}
	if s.filter.PassesAll() {
		s.filter, s.spread = levelFilter(q.Level), reach
	}
	s.Match, s.scanner = q.Match.Clone(), s.filter.Scanner()
	return s
}

// sift adds the chunk's records to the pile, newest first.
func (s *sieve) sift(ctx context.Context, c chunk, into *pile) error {
	if c.blank() {
		return nil
	}
	p := &s.page
	breakAtHoles(c.buf)
	p.load(c)
	clear(s.recent[:])
	s.lastStart, s.lastTime = lookBack{}, lookBack{}
	from, to := p.from(c.own.From), p.from(c.own.To)
	s.preselect(from, to, s.spread == 0)
	// At a window's edge lie minutes of lines that are read only in case one was written late.
	if n := len(s.candidates); n > 0 && !s.IsZero() && (s.outside(s.candidates[0]) || s.outside(s.candidates[n-1])) {
		s.candidates = slices.DeleteFunc(s.candidates, s.outside)
	}
	if len(s.candidates) > (to-from)/4 {
		p.prepare(from, to)
	}
	for n, below := len(s.candidates)-1, to; n >= 0 && !into.full(); n-- {
		if n%64 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		switch i := s.candidates[n]; {
		case i >= below || p.empty(i):
		case p.long(i):
			s.siftLong(i, into)
		case s.Match.Matches(p.line(i)):
			below = s.siftRecord(i, into)
		}
	}
	return nil
}

// preselect lists the lines, or those that pass the filter, and a long line that began before them.
func (s *sieve) preselect(from, to int, filtered bool) {
	p := &s.page
	s.candidates = s.candidates[:0]
	if from > 0 && p.long(from-1) {
		s.candidates = append(s.candidates, from-1)
	}
	if !filtered {
		for i := from; i < to; i++ {
			s.candidates = append(s.candidates, i)
		}
		return
	}
	i, start := from, p.starts[from]
	for at := range s.scanner.Lines(p.text[start:p.starts[to]]) {
		for p.starts[i] < start+int32(at) {
			i++
		}
		s.candidates = append(s.candidates, i)
	}
}

// outside reports whether a raw line starts a record outside the window.
func (s *sieve) outside(i int) bool {
	p := &s.page
	if p.long(i) {
		return false
	}
	h := s.parser.Parse(unterminated(p.text[p.starts[i]:p.starts[i+1]]))
	return h.Time != 0 && !h.Continues() && !s.Holds(time.Unix(0, h.Time))
}

func (s *sieve) line(i int) *line {
	slot := &s.recent[i%len(s.recent)]
	if slot.index != i+1 {
		text := s.page.line(i)
		slot.index, slot.line = i+1, line{text, s.parser.Parse(text), -1}
	}
	return &slot.line
}

func (s *sieve) continues(i int) bool {
	if s.page.long(i) {
		return false
	}
	l := s.line(i)
	switch {
	case i == 0 || s.page.long(i-1):
		return l.Continues()
	case l.Continues():
		before := s.line(i - 1)
		return !l.Foreign(l.text, before.Program.In(before.text))
	}
	return l.Time == 0 && s.dated && s.line(i-1).Kind == stamp.Preamble
}

// lookBack finds the nearest line, at or before one and within its reach, that passes a test. It remembers
// the lines that failed, so that asking for each line of a long run in turn stays linear.
type lookBack struct{ failFrom, failTo int }

func (l *lookBack) find(p *page, i int, test func(int) bool) (int, bool) {
	j := i
	if l.failFrom <= i && i < l.failTo {
		j = l.failFrom - 1
	}
	for j >= 0 && p.near(j, i) && !test(j) {
		j--
	}
	l.failFrom, l.failTo = j+1, i+1
	return j, j >= 0 && p.near(j, i)
}

// siftRecord judges the record around a matching line, and returns where it starts.
func (s *sieve) siftRecord(i int, into *pile) int {
	p := &s.page
	first, found := s.lastStart.find(p, i, func(j int) bool { return !s.continues(j) })
	end := i + 1
	if !found || p.long(first) {
		first = i // with no start in reach, a line stands alone
	} else {
		for end < p.lines() && p.near(first, end) && s.continues(end) {
			end++
		}
	}
	position := -1
	s.record = s.record[:0]
	for j := first; j < end; j++ {
		if p.empty(j) {
			continue
		}
		l := *s.line(j)
		if l.matchEnd = s.Match.End(l.text); l.matchEnd >= 0 && position < 0 {
			position = j
		}
		s.record = append(s.record, l)
	}
	if position >= 0 && p.offset(position) >= p.own.From {
		s.judge(p.offset(position), position, first, end, into)
	}
	return first
}

// siftLong judges each piece of a long line as a record. Without text to match, the first stands for all.
func (s *sieve) siftLong(i int, into *pile) {
	p := &s.page
	start := p.offset(i)
	pieces := Span{start, p.offset(i + 1)}.within(p.own)
	for at := pieces.To; at > pieces.From && !into.full(); {
		if at = max(start, (at-1)/cell*cell); at < pieces.From || at > start && !s.Match.Selective() {
			continue
		}
		text, own := p.piece(i, at)
		cut := p.offset(i+1)-1 > at/cell*cell+cell+pieceOverlap
		l := line{text: text, matchEnd: s.Match.EndInPiece(text, at > start, cut)}
		if l.matchEnd < 0 || l.matchEnd > own && s.Match.EndInPiece(text[own:], true, cut) >= 0 {
			continue
		}
		if at-start < reach {
			head := s.line(i)
			l.Time, l.Level = head.Time, head.Severity(head.text)
		}
		if l.Message = (stamp.Span{To: len(text)}); at > start {
			l.text, l.matchEnd = append([]byte("…"), text...), l.matchEnd+len("…")
		}
		s.record = append(s.record[:0], l)
		s.judge(at, -1, i, i+1, into)
	}
}

// judge adds s.record, which is lines first to end, if it is wanted. Its first match is on line matched,
// or that is -1 for a piece.
func (s *sieve) judge(position int64, matched, first, end int, into *pile) {
	level := s.record.level()
	if level < s.Level || s.record.excluded(s.Match) || ownRecord(s.record[0].text, &s.record[0].Head) {
		return
	}
	r := run{Hit: Hit{Count: 1}, likeness: s.record.likeness(), newest: position, oldest: position}
	when := s.record[0].Time
	if when == 0 && s.dated && matched >= 0 {
		if j, ok := s.lastTime.find(&s.page, matched, func(j int) bool { return j <= first && s.line(j).Time != 0 }); ok {
			when = s.line(j).Time
		}
	}
	if when != 0 {
		if r.Time = time.Unix(0, when).In(s.file.Zone); !s.Holds(r.Time) {
			return
		}
	}
	if into.fold(&r) {
		return
	}
	h := s.record.hit(&s.Query, level)
	h.Time, h.Source = r.Time, s.file.Path
	if matched >= 0 {
		h.Before, h.After = s.around(matched, first, -1), s.around(matched, end-1, 1)
		slices.Reverse(h.Before)
	}
	r.Hit, r.text = h, bytes.Clone(r.text)
	into.add(r)
}

// around gives the context on one side of a line.
func (s *sieve) around(matched, i, direction int) []string {
	var lines []string
	for i += direction; len(lines) < s.Context && i >= 0 && i < s.page.lines() && s.page.near(matched, i); i += direction {
		if l := s.line(i); !s.page.empty(i) && !ownRecord(l.text, &l.Head) {
			lines = append(lines, excerpt(l.text, 0))
		}
	}
	return lines
}
