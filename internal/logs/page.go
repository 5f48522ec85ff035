package logs

import (
	"bytes"
	"slices"

	"github.com/auscult/auscult/internal/mask"
)

// page is a chunk cut into lines, which it hands out only redacted. One goroutine reuses it.
type page struct {
	chunk
	mask *mask.Masker
	// text is the chunk made bare. Its lines start at starts, and in the chunk at stored. Both end with the end.
	text           []byte
	starts, stored []int32
	// Lines from ready on, as many as readyStarts bounds, are redacted already.
	ready       int
	readyText   []byte
	readyStarts []int32

	spareText   []byte
	spareStarts []int32
}

func lineStarts(starts []int32, text []byte) []int32 {
	starts = append(starts[:0], 0)
	for at := 0; at < len(text); {
		n := bytes.IndexByte(text[at:], '\n')
		if at += n + 1; n < 0 {
			at = len(text)
		}
		starts = append(starts, int32(at))
	}
	return starts
}

func (p *page) load(c chunk) {
	p.chunk, p.stored, p.readyStarts = c, lineStarts(p.stored, c.buf), p.readyStarts[:0]
	if p.text, p.starts = c.buf, p.stored; !c.dressed() {
		return
	}
	text, starts := p.spareText[:0], p.spareStarts[:0]
	starts = append(starts, 0)
	for i := range p.lines() {
		text = append(appendBare(text, p.storedLine(i), p.offset(i) == 0), '\n')
		starts = append(starts, int32(len(text)))
	}
	p.text, p.starts, p.spareText, p.spareStarts = text, starts, text, starts
}

func unterminated(line []byte) []byte {
	if n := len(line); n > 0 && line[n-1] == '\n' {
		return line[:n-1]
	}
	return line
}

func (p *page) lines() int              { return len(p.stored) - 1 }
func (p *page) offset(i int) int64      { return p.base + int64(p.stored[i]) }
func (p *page) long(i int) bool         { return p.stored[i+1]-p.stored[i] > maxLine }
func (p *page) storedLine(i int) []byte { return unterminated(p.buf[p.stored[i]:p.stored[i+1]]) }
func (p *page) empty(i int) bool        { return p.text[p.starts[i]] == '\n' }

// near reports whether two lines start within reach of each other.
func (p *page) near(a, b int) bool {
	return max(p.stored[a]-p.stored[b], p.stored[b]-p.stored[a]) < reach
}

// from is the first line that starts at the offset or after it.
func (p *page) from(offset int64) int {
	i, _ := slices.BinarySearch(p.stored, int32(offset-p.base))
	return min(i, p.lines())
}

// prepare redacts a run of lines in one go, which is cheaper when most of them will be read.
func (p *page) prepare(from, to int) {
	if to > from && p.long(to-1) {
		to--
	}
	if to > from {
		p.ready, p.readyText = from, screened(p.mask, p.text, int(p.starts[from]), int(p.starts[to]))
		p.readyStarts = lineStarts(p.readyStarts, p.readyText)
	}
}

// line is a line, redacted. Of a long one it is the first piece.
func (p *page) line(i int) []byte {
	if p.long(i) {
		text, _ := p.piece(i, p.offset(i))
		return text
	}
	if n := i - p.ready; n >= 0 && n+1 < len(p.readyStarts) {
		return unterminated(p.readyText[p.readyStarts[n]:p.readyStarts[n+1]])
	}
	if p.empty(i) {
		return nil
	}
	return unterminated(screened(p.mask, p.text, int(p.starts[i]), int(p.starts[i+1])))
}

const pieceOverlap = 1 << 10

// piece is the redacted part of a long line from an offset to the end of that cell, which is own bytes
// long, and then a little more for a match that crosses the border.
//
// A secret that is cut in two is not recognised, so a much wider stretch is redacted and its edges dropped.
func (p *page) piece(i int, offset int64) (text []byte, own int) {
	line, at := p.storedLine(i), int(offset-p.offset(i))
	end := at + cell - int(offset%cell)
	start := max(0, at-maxLine/2)
	redacted := func(to int) []byte {
		bare := appendBare(nil, line[start:min(to, len(line))], p.offset(i)+int64(start) == 0)
		return screened(p.mask, bare, 0, len(bare))
	}
	wide := redacted(end + cell)
	cut := func(to int) int { return min(to, len(line)) - start }
	if !bytes.Equal(wide, line[start:start+cut(end+cell)]) {
		cut = func(to int) int { return min(len(redacted(to)), len(wide)) }
	}
	from := cut(at)
	to := max(from, cut(end))
	return wide[from:max(to, cut(end+pieceOverlap))], to - from
}
