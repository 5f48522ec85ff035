// Package match decides which lines a query wants, and finds quickly where such lines could be.
//
// A Matcher judges redacted lines. Its Filter is for raw bytes, and only preselects: it passes every line
// whose redacted form could match, so what it lets through never shows in an answer.
package match

import (
	"bytes"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/auscult/auscult/internal/redact"
)

// Query is what a line must and must not hold. Any part may be empty.
type Query struct {
	Text           string // a literal
	Regex, Exclude string // RE2
	Case           bool   // whether case matters
}

// Matcher judges lines in time linear in their length. A byte that is not UTF-8 is read as Latin-1.
// It learns as it goes, so each goroutine needs its own Clone.
type Matcher struct {
	wanted  []*automaton
	exclude *automaton
	filter  Filter
}

// New compiles a query.
func New(q Query) (*Matcher, error) {
	m := &Matcher{}
	var trees []*syntax.Regexp
	for _, expr := range []string{literal(q.Text), q.Regex} {
		if expr == "" {
			continue
		}
		tree, a, err := compile(expr, q.Case)
		if err != nil {
			return nil, err
		}
		trees, m.wanted = append(trees, tree), append(m.wanted, a)
	}
	m.filter = filterOf(trees)
	var err error
	if q.Exclude != "" {
		_, m.exclude, err = compile(q.Exclude, q.Case)
	}
	return m, err
}

// literal matches a text, also as JSON encoders that keep to ASCII write it, which Python's and PHP's do.
func literal(text string) string {
	plain := regexp.QuoteMeta(text)
	var escaped strings.Builder
	for _, unit := range utf16.Encode([]rune(plain)) {
		if unit < utf8.RuneSelf {
			escaped.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&escaped, `\\u(?i:%04x)`, unit)
		}
	}
	if escaped.String() == plain {
		return plain
	}
	return plain + "|" + escaped.String()
}

func compile(expr string, exactCase bool) (*syntax.Regexp, *automaton, error) {
	flags := syntax.Perl
	if !exactCase {
		flags |= syntax.FoldCase
	}
	tree, err := syntax.Parse(expr, flags)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot search for that: %w", err)
	}
	tree = tree.Simplify()
	return tree, automatonOf(tree), nil
}

// Clone gives a Matcher for another goroutine.
func (m *Matcher) Clone() *Matcher {
	c := &Matcher{filter: m.filter}
	for _, a := range m.wanted {
		c.wanted = append(c.wanted, a.clone())
	}
	if m.exclude != nil {
		c.exclude = m.exclude.clone()
	}
	return c
}

// Selective reports whether the query names text that a line must hold.
func (m *Matcher) Selective() bool { return len(m.wanted) > 0 }

// End is where a match ends, or -1 unless the line holds both the literal and the expression.
func (m *Matcher) End(line []byte) int { return m.EndInPiece(line, false, false) }

// EndInPiece is End for part of a line, which may have been cut from what comes before it or after.
//
// Whether a word ends at a cut, or at a redaction's mark, depends on text that is hidden. So neither \b nor
// \B holds there, which lets a Filter rely on them everywhere else.
func (m *Matcher) EndInPiece(piece []byte, cutBefore, cutAfter bool) int {
	end := 0
	for _, a := range m.wanted {
		var blind []int
		if a.bounded {
			blind = markEdges(piece, cutBefore, cutAfter)
		}
		if end = a.end(piece, blind...); end < 0 {
			break
		}
	}
	return end
}

func markEdges(text []byte, first, last bool) []int {
	var edges []int
	if first {
		edges = append(edges, 0)
	}
	for at := 0; ; {
		n := bytes.Index(text[at:], []byte(redact.Mark))
		if n < 0 {
			break
		}
		edges = append(edges, at+n, at+n+len(redact.Mark))
		at += n + len(redact.Mark)
	}
	if last {
		edges = append(edges, len(text))
	}
	return edges
}

// Matches reports whether the line holds both the literal and the expression. It ignores the exclusion,
// which applies to a whole record.
func (m *Matcher) Matches(line []byte) bool { return m.End(line) >= 0 }

// Excludes reports whether the line holds what the query rules out.
func (m *Matcher) Excludes(line []byte) bool { return m.exclude != nil && m.exclude.end(line) >= 0 }

// Filter preselects raw lines for this query.
func (m *Matcher) Filter() Filter { return m.filter }
