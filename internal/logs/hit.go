package logs

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/auscult/auscult/internal/logs/match"
	"github.com/auscult/auscult/internal/logs/stamp"
	"github.com/auscult/auscult/internal/measure"
)

// Query says which records a search wants. A record is a line and those that continue it, such as a stack
// trace. It is wanted if any of its lines matches and none is excluded.
type Query struct {
	Match *match.Matcher
	// Level keeps records this grave or worse.
	Level stamp.Level
	Window
	// Context is how many lines to show on each side.
	Context int
	Limit   int
	Cursor  string
}

// Hit is one record, or a run of records that differ only in their time.
type Hit struct {
	Time  time.Time `json:"time,omitzero"`
	Level string    `json:"level,omitempty"`
	// Source is the file, or the program that wrote a journal entry.
	Source string `json:"source"`
	Text   string `json:"text"`
	// More is the lines that continue Text.
	More  []string `json:"more,omitempty"`
	Count int      `json:"count"`
	// First is the time of the oldest repeat.
	First  time.Time `json:"first,omitzero"`
	Before []string  `json:"before,omitempty"`
	After  []string  `json:"after,omitempty"`
}

// Stop is why a search ended.
type Stop string

// The reasons.
const (
	AtEnd      Stop = "end"
	AtLimit    Stop = "limit"
	AtDeadline Stop = "deadline"
	AtFlood    Stop = "repeats" // more than maxRepeats were folded
)

// maxRepeats keeps a flood of one line from using up the call's time.
const maxRepeats = 100_000

// Found is the answer of a search.
type Found struct {
	Hits    []Hit // newest first
	Stopped Stop
	// Files is what was read of each file. Of entries, BackTo is the oldest time reached, unless all were read.
	Files  []Coverage
	BackTo time.Time
	// Note tells of a rotation since the cursor was made.
	Note string
	// After is the cursor that continues after so many hits, or empty when nothing is left.
	After func(shown int) string
}

// line is one redacted line of a record.
type line struct {
	text []byte
	stamp.Head
	matchEnd int // or -1
}

// record is the lines of one record, oldest first, without empty ones.
type record []line

// level is that of the first line, or of the one that a preamble dates. An exception that no
// warning or error announces was not caught, and is an error.
func (r record) level() stamp.Level {
	head := &r[0]
	if head.Kind == stamp.Preamble && len(r) > 1 {
		head = &r[1]
	}
	level := head.Severity(head.text)
	if level != stamp.Debug && level < stamp.Warning && slices.ContainsFunc(r, func(l line) bool { return l.Kind == stamp.Exception }) {
		return stamp.Error
	}
	return level
}

func (r record) excluded(m *match.Matcher) bool {
	return slices.ContainsFunc(r, func(l line) bool { return m.Excludes(l.text) })
}

// hit words the record. A long trace keeps its ends, its matches and the lines that name exceptions.
func (r record) hit(q *Query, level stamp.Level) Hit {
	h := Hit{Level: level.String(), Text: excerpt(r[0].text, r[0].matchEnd), Count: 1}
	rest := r[1:]
	leading, chosen, left := 6+10*q.Context, 12, 0
	for i, l := range rest {
		telling := l.Kind == stamp.Exception || q.Match.Selective() && l.matchEnd >= 0 || i > 0 && rest[i-1].Kind == stamp.Exception
		switch {
		case i < leading || i >= len(rest)-3 || len(rest) <= leading+6:
		case telling && chosen > 0:
			chosen--
		default:
			left++
			continue
		}
		if left > 0 {
			h.More, left = append(h.More, fmt.Sprintf("… %s left out", measure.Count(left, "line", "lines"))), 0
		}
		h.More = append(h.More, excerpt(l.text, l.matchEnd))
	}
	return h
}

// excerpt shortens a line to its start and what surrounds the end of its match.
func excerpt(text []byte, matchEnd int) string {
	const most, start = 1000, 200
	cut := func(at int) int { return runeStart(text, at) }
	if len(text) <= most {
		return string(text)
	}
	end := cut(max(most, matchEnd+start))
	ending := "…"
	if end == len(text) {
		ending = ""
	}
	if end <= most+start {
		return string(text[:end]) + ending
	}
	return string(text[:cut(start)]) + "…" + string(text[cut(end-most+start):end]) + ending
}

// runeStart is the place, at or just before an index, where text can be cut.
func runeStart(text []byte, at int) int {
	for back := 1; back < utf8.UTFMax && at < len(text) && !utf8.RuneStart(text[at]); back++ {
		at--
	}
	return min(at, len(text))
}

// likeness is what tells whether two records are repeats.
type likeness struct {
	text     []byte
	time     int64
	messages uint32
}

func (r record) likeness() likeness {
	l := likeness{text: r[0].text, time: r[0].Time}
	for i := range r {
		l.messages = crc32.Update(l.messages, crc32.IEEETable, r[i].Message.In(r[i].text))
	}
	return l
}

// repeats reports whether two records say the same, and their first lines differ only within their times.
func (a likeness) repeats(b likeness) bool {
	if a.messages != b.messages || a.time == b.time {
		return a.messages == b.messages && bytes.Equal(a.text, b.text)
	}
	x, y := a.text, b.text
	for len(x) > 0 && len(y) > 0 && x[0] == y[0] {
		x, y = x[1:], y[1:]
	}
	for len(x) > 0 && len(y) > 0 && x[len(x)-1] == y[len(y)-1] {
		x, y = x[:len(x)-1], y[:len(y)-1]
	}
	beyondTime := func(r rune) bool { return !strings.ContainsRune("0123456789:.,-/T ", r) }
	return !bytes.ContainsFunc(x, beyondTime) && !bytes.ContainsFunc(y, beyondTime)
}

// run is a Hit in a file, with the offsets of its newest and oldest records.
type run struct {
	Hit
	likeness
	newest, oldest int64
}

func (r *run) absorb(older *run) {
	r.Count, r.oldest, r.First = r.Count+older.Count, older.oldest, older.First
	if older.Count == 1 {
		r.First = older.Time
	}
}

// foldGap is how far a search that has filled its limit still looks for repeats of its last row.
const foldGap = 64 << 10

// pile gathers runs, newest first, until it has one more row than a page, which closes the last.
type pile struct {
	runs        []run
	rows, limit int
	// gap keeps distant repeats in separate runs, for whoever fills the page to join or not.
	gap int64
}

const anyGap = math.MaxInt64

func (p *pile) full() bool { return p.rows > p.limit }

// fold adds a run to the last, if it is a close repeat.
func (p *pile) fold(r *run) bool {
	if n := len(p.runs); n > 0 && p.runs[n-1].oldest-r.newest <= p.gap && p.runs[n-1].repeats(r.likeness) {
		p.runs[n-1].absorb(r)
		return true
	}
	return false
}

func (p *pile) add(runs ...run) {
	for i := 0; i < len(runs) && !p.full(); i++ {
		if p.fold(&runs[i]) {
			continue
		}
		if n := len(p.runs); n == 0 || !p.runs[n-1].repeats(runs[i].likeness) {
			p.rows++
		}
		p.runs = append(p.runs, runs[i])
	}
}
