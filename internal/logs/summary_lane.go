package logs

import (
	"cmp"
	"math"
	"time"

	"github.com/auscult/auscult/internal/logs/pattern"
	"github.com/auscult/auscult/internal/logs/stamp"
)

// lane is a share of a summary, which one goroutine at a time adds to.
type lane struct {
	digest
	since, until int64
	miner        *pattern.Miner
	histogram    *Histogram
	records      int
	logs         map[string]*seenTimes
	spare        []pattern.Token
}

// seenTimes is the earliest records of a log, in the window and before it, whatever the query keeps.
type seenTimes struct{ within, before int64 }

func newLane(q SummaryQuery) *lane {
	l := &lane{until: math.MaxInt64, miner: pattern.NewMiner(), histogram: newHistogram(q.Now), logs: map[string]*seenTimes{}}
	if l.level = max(q.Level, stamp.Debug); q.Matcher != nil {
		l.matcher = q.Matcher.Clone()
	}
	if !q.Since.IsZero() {
		l.since = saturatedNanos(q.Since)
	}
	if !q.Until.IsZero() {
		l.until = saturatedNanos(q.Until)
	}
	return l
}

// saturatedNanos is UnixNano for a time that a caller chose, which may be in any year.
func saturatedNanos(t time.Time) int64 { return int64(t.Sub(time.Unix(0, 0))) }

func (l *lane) log(name string) *seenTimes {
	if l.logs[name] == nil {
		l.logs[name] = &seenTimes{math.MaxInt64, math.MaxInt64}
	}
	return l.logs[name]
}

// fold counts a finished record, if it is on the side of the window's start that is being read.
func (l *lane) fold(r *summaryRecord, seen *seenTimes, before bool) {
	switch {
	case r.Time == 0 && !before:
	case r.Time == 0 || r.Time > l.until || (r.Time < l.since) != before:
		return
	case before:
		seen.before = min(seen.before, r.Time)
	default:
		seen.within = min(seen.within, r.Time)
	}
	if l.matcher != nil && (r.excluded || !r.matched && l.matcher.Selective()) {
		return
	}
	r.Before, r.Exception = before, nil
	if r.Level >= stamp.Warning {
		r.Exception = r.exception
	}
	l.count(&r.Record)
	// An uncaught exception follows whatever line happened to come last, so it stands alone.
	if r.exception != nil && r.Level < stamp.Warning {
		uncaught := pattern.Record{
			Message: r.exception, Line: r.exception, Level: stamp.Error, Origin: r.Origin, Before: before, Time: cmp.Or(r.exceptionTime, r.Time),
		}
		if !r.Path {
			uncaught.Label = r.Label
		}
		l.spare, uncaught.Shape = pattern.Split(l.spare[:0], r.exception)
		uncaught.Tokens = l.spare
		l.count(&uncaught)
	}
}

func (l *lane) count(r *pattern.Record) {
	if r.Level < l.level {
		return
	}
	l.miner.Add(r)
	if r.Before {
		return
	}
	if l.records++; r.Time != 0 {
		l.histogram.add(r.Time, r.Level)
	}
}

func (l *lane) merge(other *lane) {
	l.miner.Merge(other.miner)
	l.histogram.merge(other.histogram)
	l.records += other.records
	for name, theirs := range other.logs {
		ours := l.log(name)
		ours.within, ours.before = min(ours.within, theirs.within), min(ours.before, theirs.before)
	}
}
