package logs

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/auscult/auscult/internal/logs/match"
	"github.com/auscult/auscult/internal/logs/pattern"
	"github.com/auscult/auscult/internal/logs/stamp"
)

// SummaryQuery selects the records to summarise.
type SummaryQuery struct {
	Window
	// Now is the host's time, in its zone.
	Now time.Time
	// Level keeps this level and worse.
	Level stamp.Level
	// Matcher may be nil. A match or an exclusion anywhere in a record applies to all of it.
	Matcher *match.Matcher
}

// Baseline is the time that the window is compared with: two days, so that a daily job is not new, or
// four windows if that is longer. Without a start to the window there is none.
func (q SummaryQuery) Baseline() (Window, bool) {
	const longest = 365 * 24 * time.Hour
	length := max(48*time.Hour, 4*min(q.end().Sub(q.Since), longest))
	return Window{Since: q.Since.Add(-length), Until: q.Since}, !q.Since.IsZero()
}

func (q SummaryQuery) end() time.Time {
	if q.Until.IsZero() || q.Until.After(q.Now) {
		return q.Now
	}
	return q.Until
}

// Summary is a log folded into patterns. Times are zero where nothing was dated.
type Summary struct {
	// Patterns come gravest first; within a level, those with a trend and then the commonest.
	Patterns []Pattern
	// Records counts those that the query kept, a stack trace as part of its first line.
	Records int
	// Compared is the earliest time seen before the window.
	Compared  time.Time
	Histogram *Histogram
	// Dropped counts the records of patterns that were too rare to keep.
	Dropped int
}

// Pattern is the records that share a template.
type Pattern struct {
	pattern.Pattern
	// New says that its log has earlier records, and none like these.
	New bool
	// Surge is how many times its earlier rate it came at, if that is far more.
	Surge float64
}

// Summariser folds records into a Summary: those of the window first, then those of its Baseline.
type Summariser struct {
	query SummaryQuery
	// Each lane is given the same blocks on every run, so timing changes nothing.
	lanes [workers]*lane
	// logOf names the log that a rotated file is part of.
	logOf   map[string]string
	journal journalTraces
}

// NewSummariser starts an empty summary.
func NewSummariser(q SummaryQuery) *Summariser {
	s := &Summariser{query: q, logOf: map[string]string{JournalOrigin: JournalOrigin}}
	for i := range s.lanes {
		s.lanes[i] = newLane(q)
	}
	return s
}

// Summary ends the work. Cut says that the window was not read back to its start.
func (s *Summariser) Summary(cut bool) Summary {
	s.flushJournal()
	all := s.lanes[0]
	for _, other := range s.lanes[1:] {
		all.merge(other)
	}
	patterns, dropped := all.miner.Patterns()
	sum := Summary{Records: all.records, Histogram: all.histogram, Dropped: dropped.Count}
	for _, p := range patterns {
		marked := Pattern{Pattern: p}
		// What the miner dropped could have been this pattern's past.
		certain := dropped.Before == 0 || p.Level > dropped.Level || p.Before > 0
		if seen := all.log(s.logOf[p.Origin]); seen.before < all.since && p.First != 0 && certain {
			start := all.since
			if cut {
				start = seen.within
			}
			marked.New = p.Before == 0
			marked.Surge = surge(p.Tally, max(saturatedNanos(s.query.end()), p.Last)-start, all.since-seen.before)
		}
		sum.Patterns = append(sum.Patterns, marked)
	}
	slices.SortStableFunc(sum.Patterns, func(a, b Pattern) int {
		return cmp.Or(cmp.Compare(b.Level, a.Level), cmp.Compare(b.trend(), a.trend()))
	})
	earliest := all.since
	for _, seen := range all.logs {
		earliest = min(earliest, seen.before)
	}
	if earliest < all.since {
		sum.Compared = time.Unix(0, earliest).In(s.query.Now.Location())
	}
	return sum
}

// surge is the ratio of the two rates, or 0 unless both the ratio and the count are high.
func surge(t pattern.Tally, window, baseline int64) float64 {
	const leastCount, leastRatio = 10, 5
	if t.Before == 0 || t.Count < leastCount {
		return 0
	}
	ratio := float64(t.Count) / float64(max(window, 1e9)) / (float64(t.Before) / float64(baseline))
	if ratio < leastRatio {
		return 0
	}
	return math.Round(ratio)
}

func (p Pattern) trend() int {
	if p.New || p.Surge > 0 {
		return 1
	}
	return 0
}
