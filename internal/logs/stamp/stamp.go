// Package stamp reads the head of a log line: its time, its level and where its message lies.
//
// It needs no set-up for a format and allocates nothing. A line is judged alone, so the answer does not
// depend on where reading began. Lines come without their line break, a BOM or colour codes.
package stamp

import (
	"bytes"
	"time"
)

// Span is a part of a line.
type Span struct{ From, To int }

// In cuts the part from its line.
func (s Span) In(line []byte) []byte { return line[s.From:s.To] }

// Kind is the part that a line plays in its record.
type Kind uint8

const (
	// Start is the first line of a record, and usually the only one.
	Start Kind = iota
	// Request is a Start in an access log. Its message begins with the request line.
	Request
	// Preamble is a Start that only dates the next line, as java.util.logging writes.
	Preamble
	// More continues the line before: a stack frame, or PostgreSQL's DETAIL.
	More
	// Exception is a More that names an exception, such as "ValueError: bad" or "Caused by: ...".
	Exception
)

// Head is what a line says about itself.
type Head struct {
	// Time is in Unix nanoseconds, and 0 if the line has none.
	Time int64
	// Level is None if the line states none; see Severity.
	Level Level
	Kind  Kind
	// Program is a syslog tag, a logger's name or an audit record's type.
	Program Span
	Message Span
	// Detail is the error field of a JSON or logfmt line.
	Detail Span
	// Escaped is a program's own line inside Docker's JSON string. Its structure shows fully only once it is unescaped.
	Escaped Span
}

// Continues reports whether the line belongs to the one before.
func (h *Head) Continues() bool { return h.Kind >= More }

// Foreign reports whether the line names another program than the one given, whose record it then cannot continue.
func (h *Head) Foreign(line, program []byte) bool {
	own := h.Program.In(line)
	return len(own) > 0 && len(program) > 0 && !bytes.Equal(own, program)
}

// Severity is the stated level or, failing that, a guess from the message's words.
func (h *Head) Severity(line []byte) Level {
	if h.Level != None {
		return h.Level
	}
	return max(Guess(h.Message.In(line)), Guess(h.Detail.In(line)))
}

// Parser reads the lines of one file. It is not safe for concurrent use.
type Parser struct {
	zone     *time.Location
	modified time.Time
	lastYear int // the latest that a stamp can mean
	// The offset of the zone in one quarter of an hour of wall-clock time.
	quarter, offset int64
}

// NewParser reads times without a zone in zone, and gives a stamp without a year the latest one that
// does not put it after modified.
func NewParser(zone *time.Location, modified time.Time) *Parser {
	if zone == nil {
		zone = time.UTC
	}
	return &Parser{zone: zone, modified: modified.In(zone), lastYear: modified.UTC().AddDate(0, 0, 2).Year(), quarter: -1}
}

// Parse reads one line.
func (p *Parser) Parse(line []byte) (h Head) {
	p.parse(&h, line, 0, false)
	return h
}

// ParseMessage reads a message that came in an envelope, such as the journal's.
func (p *Parser) ParseMessage(message []byte) (h Head) {
	p.parse(&h, message, 0, true)
	return h
}

// parse reads b from i. A wrapped message opens no further envelope, which bounds the work.
func (p *Parser) parse(h *Head, b []byte, i int, wrapped bool) {
	h.Message = Span{i, len(b)}
	if i == len(b) {
		h.Kind = More
		return
	}
	switch c := b[i]; {
	case c == '{' && p.json(h, b, i, wrapped):
	case c == '<' && !wrapped && p.priority(h, b, i):
	case p.stamped(h, b, i, wrapped):
	case isLetter(c) && (p.klog(h, b, i) || p.logfmt(h, b, i)):
	case isDigit(c) && p.redis(h, b, i):
	case c == ' ' && !wrapped && p.padded(h, b, skipBlanks(b, i)):
	default:
		if h.Kind = continuation(b[i:], wrapped); h.Kind == Start && !p.access(h, b, i) {
			p.levelFirst(h, b, i)
		}
	}
}

// padded reads a line whose time or level is aligned to the right, which would pass for a continuation.
func (p *Parser) padded(h *Head, b []byte, i int) bool {
	if end := skipLetters(b, i); end > i+1 && isUpper(b[i+1]) && Named(b[i:end]) != None {
		p.levelFirst(h, b, i)
		return true
	}
	return isDigit(at(b, i)) && p.stamped(h, b, i, true)
}

// stamped reads a line that starts with its time, in brackets or not.
func (p *Parser) stamped(h *Head, b []byte, start int, wrapped bool) bool {
	i := start
	if b[i] == '[' {
		i++
	}
	t, end, style := p.moment(b, i)
	if style == noStyle {
		return false
	}
	h.Time = t
	if i > start {
		if n := bytes.IndexByte(b[end:min(len(b), end+40)], ']'); n >= 0 {
			fields(h, b[:end+n], end) // Celery puts the level in the same brackets
			end += n + 1
		}
	} else if !wrapped && p.envelope(h, b, end, style) {
		return true
	}
	h.Program = Span{}
	if style == javaStyle {
		h.Kind = Preamble
	}
	if rest := skipSeparators(b, end); h.Level != None {
		h.Message = Span{rest, len(b)}
	} else if !request(h, b, rest) {
		fields(h, b, rest)
	}
	return true
}

// unwrap reads the message inside an envelope, whose time and program stand.
func (p *Parser) unwrap(h *Head, b []byte, i int) {
	t, level, program := h.Time, h.Level, h.Program
	h.Time, h.Level = 0, None
	p.parse(h, b, i, true)
	if t != 0 {
		h.Time = t
	}
	if h.Level == None {
		h.Level = level
	}
	if program.To > program.From {
		h.Program = program
	}
}

func isDigit(c byte) bool  { return c-'0' <= 9 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
func isUpper(c byte) bool  { return c-'A' < 26 }
func isBlank(c byte) bool  { return c == ' ' || c == '\t' }

// at is b[i], or 0 past the end.
func at(b []byte, i int) byte {
	if uint(i) < uint(len(b)) {
		return b[i]
	}
	return 0
}

func has(b []byte, i int, s string) bool { return i+len(s) <= len(b) && string(b[i:i+len(s)]) == s }

func skipBlanks(b []byte, i int) int {
	for i < len(b) && isBlank(b[i]) {
		i++
	}
	return i
}

func skipDigits(b []byte, i int) int {
	for i < len(b) && isDigit(b[i]) {
		i++
	}
	return i
}

func skipLetters(b []byte, i int) int {
	for i < len(b) && isLetter(b[i]) {
		i++
	}
	return i
}

func wordEnd(b []byte, i int) int {
	for i < len(b) && b[i] > ' ' {
		i++
	}
	return i
}

// skipSeparators passes blanks, and punctuation that stands alone between fields.
func skipSeparators(b []byte, i int) int {
	for {
		i = skipBlanks(b, i)
		j := i
		for j < len(b) && (b[j] == '-' || b[j] == ':' || b[j] == '|' || b[j] == ',') {
			j++
		}
		if j == i || !isBlank(at(b, j)) {
			return i
		}
		i = j
	}
}
