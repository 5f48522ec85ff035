package logs

import (
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/logs/stamp"
)

// entrySieve joins entries, which come newest first, into records, and keeps those wanted.
type entrySieve struct {
	Query
	textLevels bool
	parser     *stamp.Parser

	rows    []entryRow
	matches int
	// closed says that a wanted record did not fit. Reading may go on, for the last row's context.
	closed  bool
	stopped Stop
	// settled is how far the search is known to have come. Once it has skipped, where it reads depends on raw
	// text, so only matches and the ends of slices move this.
	settled instant
	skipped bool

	pending []parsedEntry // newest first; each continues the one that has yet to come
	newer   []string      // context for the next record
	idle    int           // records since the last match
}

type parsedEntry struct {
	Entry
	lines record
	next  instant
}

type entryRow struct {
	Hit
	likeness
	next instant
}

const (
	maxRecordEntries = 1000
	// lookPast is how many records a search that has filled its limit still reads, for repeats and context.
	lookPast = 64
)

func (s *entrySieve) take(e Entry, next instant) {
	if n := len(s.pending); n > 0 && (n == maxRecordEntries || e.Source != s.pending[0].Source || s.pending[n-1].Time.Sub(e.Time) > together) {
		s.flush()
	}
	p := parsedEntry{Entry: e, next: next}
	for text := range strings.Lines(e.Text) {
		if b := []byte(strings.TrimRight(text, "\r\n")); len(b) > 0 {
			p.lines = append(p.lines, line{b, s.parser.ParseMessage(b), s.Match.End(b)})
		}
	}
	if s.pending = append(s.pending, p); len(p.lines) > 0 && !p.lines[0].Continues() {
		s.flush()
	}
}

// pendingMatches reports whether the unfinished record has a match.
func (s *entrySieve) pendingMatches() bool {
	return slices.ContainsFunc(s.pending, func(p parsedEntry) bool { return p.lines.matches() })
}

func (r record) matches() bool {
	return slices.ContainsFunc(r, func(l line) bool { return l.matchEnd >= 0 })
}

// flush judges the pending entries as one record.
func (s *entrySieve) flush() {
	if len(s.pending) == 0 || s.stopped != "" {
		return
	}
	first := s.pending[len(s.pending)-1]
	var r record
	for _, p := range slices.Backward(s.pending) {
		r = append(r, p.lines...)
	}
	if s.pending = s.pending[:0]; !s.skipped {
		s.settled = first.next
	}
	if len(r) == 0 {
		return
	}
	if s.Context > 0 {
		text := first.Time.Format(time.TimeOnly) + " " + first.Source + ": " + excerpt(r[0].text, 0)
		for i := len(s.rows) - 1; i >= 0 && len(s.rows[i].Before) < s.Context; i-- {
			s.rows[i].Before = append(s.rows[i].Before, text)
		}
		defer func() { s.newer = append([]string{text}, s.newer[:min(len(s.newer), s.Context-1)]...) }()
	}
	level := first.Level
	if s.textLevels && (level == stamp.None || r[0].Level != stamp.None || len(r) > 1) {
		level = max(level, r.level())
	}
	if s.idle++; !s.closed && r.matches() && level >= s.Level && !r.excluded(s.Match) {
		s.keep(first, r, level)
	}
	if s.closed && s.idle >= s.Context || len(s.rows) == s.Limit && s.idle > lookPast {
		s.stopped = AtLimit
	}
}

func (s *entrySieve) keep(first parsedEntry, r record, level stamp.Level) {
	like, n := r.likeness(), len(s.rows)
	switch {
	case s.matches >= maxRepeats:
		s.stopped = AtFlood
		return
	case n > 0 && s.rows[n-1].Source == first.Source && s.rows[n-1].Level == level.String() && s.rows[n-1].repeats(like):
		last := &s.rows[n-1]
		last.Count, last.First, last.next, last.Before = last.Count+1, first.Time, first.next, nil
	case n == s.Limit:
		s.closed = true
		return
	default:
		h := r.hit(&s.Query, level)
		h.Time, h.Source, h.After = first.Time, first.Source, s.newer
		s.rows = append(s.rows, entryRow{h, like, first.next})
	}
	s.matches, s.idle, s.settled = s.matches+1, 0, first.next
}
