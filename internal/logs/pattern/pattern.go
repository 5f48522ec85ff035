// Package pattern folds messages into counted patterns, such as "connect to <*> timed out after <*>".
//
// It needs no tuning for a format, its memory is bounded however many distinct messages it is given, and
// the same messages in the same order give the same patterns. It must be given redacted text.
package pattern

import (
	"bytes"
	"math/bits"
	"strings"

	"github.com/auscult/auscult/internal/logs/stamp"
)

// Wildcard stands for the part of a pattern that varies.
const Wildcard = "<*>"

// Record is one message, with its stack trace if it has one.
type Record struct {
	// Tokens and Shape are what Split made of Message.
	Message []byte
	Tokens  []Token
	Shape   uint64
	// Records differing in Level, Label or Exception never share a pattern.
	Level stamp.Level
	// Label starts the pattern: a program's name, or an HTTP status and method.
	Label []byte
	// Exception is the line of the stack trace that names the root cause. Only its class tells patterns apart.
	Exception []byte
	// Line is the example to show, and Origin names where it was read.
	Line   []byte
	Origin string
	// Time is in Unix nanoseconds, or 0.
	Time int64
	// Before marks a record from before the time in question, which only adds to Pattern.Before.
	Before bool
	// Path says that the words are the parts of a URL's path.
	Path bool
}

// Pattern is the records that share a template.
type Pattern struct {
	Text  string
	Level stamp.Level
	Tally
	// Example is one of the lines, with its Exception and its Origin.
	Example, Exception, Origin string
}

// Tally counts records.
type Tally struct {
	Count, Before int
	// First and Last are in Unix nanoseconds, and 0 if no record was dated.
	First, Last int64
}

func (t *Tally) add(other Tally) {
	t.Count += other.Count
	t.Before += other.Before
	t.Last = max(t.Last, other.Last)
	if other.First != 0 && (t.First == 0 || other.First < t.First) {
		t.First = other.First
	}
}

// group is a pattern in the making.
type group struct {
	Tally
	family uint64 // the hash of level, label and exception
	shape  uint64
	level  stamp.Level
	path   bool
	tokens []Token
	// learnt has a bit for each word that proved to be a value, and steady for each slot that has held one value so far.
	learnt, steady uint64
	sample
	// into is the group that absorbed this one.
	into *group
}

// sample is the texts of one record, a group's example.
type sample struct {
	message, label, exception, line []byte
	origin                          string
}

func (g *group) key() uint64 { return g.family + g.shape }

func (g *group) text(i int) []byte { return g.message[g.tokens[i].from:g.tokens[i].to] }

// maxExample bounds the memory of a group.
const maxExample = 600

// show makes a record the group's example.
func (g *group) show(r *Record) {
	texts := [...][]byte{r.Message, r.Label, r.Exception, r.Line}
	size := 0
	for i := range texts {
		texts[i] = texts[i][:min(len(texts[i]), maxExample+1)]
		size += len(texts[i])
	}
	buf := make([]byte, 0, size)
	for i, field := range [...]*[]byte{&g.message, &g.label, &g.exception, &g.line} {
		buf = append(buf, texts[i]...)
		*field = buf[len(buf)-len(texts[i]):]
	}
	g.origin, g.steady = r.Origin, 0
	for i, t := range r.Tokens {
		t.id = g.tokens[i].id
		if g.tokens[i] = t; t.isSlot() {
			g.steady |= 1 << i
		}
	}
}

// compare notes which slots hold something else in another message of the same shape.
func (g *group) compare(message []byte, tokens []Token) {
	for rest := g.steady; rest != 0; rest &= rest - 1 {
		i := bits.TrailingZeros64(rest)
		if string(g.text(i)) != string(message[tokens[i].from:tokens[i].to]) {
			g.steady &^= 1 << i
		}
	}
}

// widen turns the words at the given positions into slots.
func (g *group) widen(positions uint64) {
	for rest := positions; rest != 0; rest &= rest - 1 {
		i := bits.TrailingZeros64(rest)
		if t := &g.tokens[i]; !t.isSlot() {
			g.shape += place(bare, i) - place(t.id, i)
			t.id = bare
			g.steady |= 1 << i
		}
	}
	g.learnt |= positions
}

// absorb takes in a group of the same shape.
func (g *group) absorb(other *group) {
	if g.Count == 0 {
		g.tokens, g.steady, g.sample = other.tokens, other.steady, other.sample
	} else if other.Count > 0 {
		g.steady &= other.steady
		g.compare(other.message, other.tokens)
	}
	g.learnt |= other.learnt
	g.add(other.Tally)
	other.into = g
}

// part is a token of a finished pattern.
type part struct {
	text   string
	varies bool
	glued  bool // to the part before
}

// parts words the group's tokens. A slot that only ever held one value shows it.
func (g *group) parts() []part {
	parts := make([]part, len(g.tokens))
	for i, t := range g.tokens {
		parts[i] = part{text: string(g.text(i)), glued: i > 0 && g.tokens[i-1].to == t.from}
		if t.isSlot() && g.steady&(1<<i) == 0 {
			value := g.message[t.value:t.to]
			inner := bytes.TrimLeft(value, `([{<"'\`)
			core := bytes.TrimRight(inner, `)]}>"'\,;:.`)
			if len(inner) == len(value) && bytes.ContainsAny(core, "([{") { // its closing brackets are its own
				core = bytes.TrimRight(inner, `"'\,;:.`)
			}
			from := int(t.to) - len(inner)
			parts[i].text = string(g.message[t.from:from]) + Wildcard + string(inner[len(core):])
			parts[i].varies = true
		}
	}
	return parts
}

// finish words the whole pattern.
func (g *group) finish(parts []part) Pattern {
	var text strings.Builder
	text.Write(g.label)
	for i, p := range parts {
		switch {
		case i > 0 && p.text == Wildcard && parts[i-1].text == Wildcard && !g.path:
			continue
		case g.path:
			text.WriteString(pathSeparator(i))
		case i == 0 && text.Len() > 0:
			text.WriteString(": ")
		case i > 0 && !p.glued:
			text.WriteByte(' ')
		}
		text.WriteString(p.text)
	}
	if g.path && len(parts) == 0 {
		text.WriteString(pathSeparator(0))
	}
	if len(g.tokens) == maxTokens || len(g.message) > maxMessage {
		text.WriteString(" …")
	}
	if len(g.exception) > 0 {
		text.WriteString(" [" + string(class(g.exception)) + "]")
	}
	return Pattern{Text: text.String(), Level: g.level, Tally: g.Tally, Example: clip(g.line), Exception: clip(g.exception), Origin: g.origin}
}

func pathSeparator(position int) string {
	if position == 0 {
		return " /"
	}
	return "/"
}

// clip cuts at a space, so that no character or redaction mark is halved.
func clip(text []byte) string {
	if len(text) <= maxExample {
		return string(text)
	}
	if space := bytes.LastIndexByte(text[:maxExample], ' '); space > maxExample/2 {
		return string(text[:space]) + " …"
	}
	return strings.ToValidUTF8(string(text[:maxExample]), "") + "…"
}

// class is "java.io.IOException" of "Caused by: java.io.IOException: broken pipe".
func class(exception []byte) []byte {
	name, _, _ := bytes.Cut(bytes.TrimPrefix(exception, []byte("Caused by: ")), []byte(":"))
	return name
}
