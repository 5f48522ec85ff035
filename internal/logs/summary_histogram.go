package logs

import (
	"maps"
	"slices"
	"time"

	"github.com/auscult/auscult/internal/logs/stamp"
)

// Histogram counts records over time, as finely as a bounded number of buckets allows.
type Histogram struct {
	zone *time.Location
	// shift aligns buckets with the host's clock.
	shift   int64
	width   int64 // seconds
	buckets map[int64]*Bucket
	last    int64
	// The bucket last used, and the nanoseconds that it spans.
	recent   *Bucket
	from, to int64
}

// Bucket is the records from Start until the next bucket.
type Bucket struct {
	Start           time.Time
	Records, Errors int
	// First and FirstError are in Unix nanoseconds, and 0 if there is none.
	First, FirstError int64
}

func (b *Bucket) add(other Bucket) {
	b.Records += other.Records
	b.Errors += other.Errors
	b.First, b.FirstError = earlier(b.First, other.First), earlier(b.FirstError, other.FirstError)
}

func earlier(a, b int64) int64 {
	if a == 0 || b != 0 && b < a {
		return b
	}
	return a
}

func newHistogram(now time.Time) *Histogram {
	_, offset := now.Zone()
	return &Histogram{zone: now.Location(), shift: int64(offset), width: 1, buckets: map[int64]*Bucket{}}
}

// wider is the next round width. Each divides the next, so buckets merge without loss.
func wider(width int64) int64 {
	const minute, hour = 60, 3600
	for _, round := range [...]int64{5, 10, 30, minute, 5 * minute, 10 * minute, 30 * minute, hour, 3 * hour, 6 * hour} {
		if round > width {
			return round
		}
	}
	return 2 * width
}

func (h *Histogram) add(nanos int64, level stamp.Level) {
	const mostBuckets = 4096
	if nanos < h.from || nanos >= h.to {
		for len(h.buckets) >= mostBuckets {
			h.width = wider(h.width)
			h.buckets = h.regroup(h.width)
		}
		start := h.floor(nanos/1e9, h.width)
		if h.buckets[start] == nil {
			h.buckets[start] = &Bucket{}
		}
		h.recent, h.from, h.to = h.buckets[start], start*1e9, (start+h.width)*1e9
	}
	one := Bucket{Records: 1, First: nanos}
	if level >= stamp.Error {
		one.Errors, one.FirstError = 1, nanos
	}
	h.recent.add(one)
	h.last = max(h.last, nanos)
}

func (h *Histogram) merge(other *Histogram) {
	h.width, h.from, h.to = max(h.width, other.width), 0, 0
	h.last = max(h.last, other.last)
	h.buckets = h.regroup(h.width, other.buckets)
}

func (h *Histogram) floor(second, width int64) int64 {
	return second - ((second+h.shift)%width+width)%width
}

// regroup sorts its own buckets, and any others, into wider ones.
func (h *Histogram) regroup(width int64, others ...map[int64]*Bucket) map[int64]*Bucket {
	merged := map[int64]*Bucket{}
	for _, buckets := range append(others, h.buckets) {
		for start, b := range buckets {
			if start = h.floor(start, width); merged[start] == nil {
				merged[start] = &Bucket{}
			}
			merged[start].add(*b)
		}
	}
	return merged
}

// Span is the times of the first and the last record, in Unix nanoseconds.
func (h *Histogram) Span() (first, last int64) {
	for _, b := range h.buckets {
		first = earlier(first, b.First)
	}
	return first, h.last
}

// Buckets gives at most that many, none narrower than least, from the first record to the last.
func (h *Histogram) Buckets(most int, least time.Duration) ([]Bucket, time.Duration) {
	if len(h.buckets) == 0 {
		return nil, 0
	}
	starts := slices.Collect(maps.Keys(h.buckets))
	first, last, width := slices.Min(starts), slices.Max(starts), h.width
	for width < int64(least.Seconds()) || (h.floor(last, width)-h.floor(first, width))/width >= int64(most) {
		width = wider(width)
	}
	merged := h.regroup(width)
	var buckets []Bucket
	for start := h.floor(first, width); start <= last; start += width {
		var b Bucket
		if counted := merged[start]; counted != nil {
			b = *counted
		}
		b.Start = time.Unix(start, 0).In(h.zone)
		buckets = append(buckets, b)
	}
	return buckets, time.Duration(width) * time.Second
}

// Onset is the finest bucket in which the count within a wider one gets going: the first with a quarter of the busiest's.
func (h *Histogram) Onset(wide Bucket, width time.Duration, count func(Bucket) int) Bucket {
	from, to := wide.Start.Unix(), wide.Start.Add(width).Unix()
	peak := 0
	for start, b := range h.buckets {
		if from <= start && start < to {
			peak = max(peak, count(*b))
		}
	}
	onset := wide
	for start, b := range h.buckets {
		if from <= start && start < to && 4*count(*b) >= peak {
			onset, to = *b, start
		}
	}
	return onset
}
