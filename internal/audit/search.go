package audit

import (
	"context"
	"math/bits"
	"slices"
	"strings"
	"sync"
)

// mostSegments bounds an index to the newest four million records, and 170 MiB. Older ones are read in full.
const mostSegments = 1024

// Index makes the searches of a long-running process quick. It is made from the records themselves and
// kept in memory, about 42 bytes for each, so it slows no append and cannot be edited to hide a record.
// The zero value is empty. Any number of goroutines may use it, each with its own Reader of one log.
type Index struct {
	mu       sync.Mutex
	hasher   hasher
	segments []*segment // in order
	last     int64      // the newest record that it holds
	lastLine string
}

// Update takes in the records that are new since the last Update or Search. The first reads the whole log,
// so start it early. If it is cancelled, the next goes on from there.
func (x *Index) Update(ctx context.Context, r *Reader) error {
	return explain(r.path, x.update(ctx, r))
}

func (x *Index) update(ctx context.Context, r *Reader) error {
	var p page
	for done := !r.made; !done; {
		var err error
		if done, err = x.step(ctx, r, &p); err != nil {
			return err
		}
	}
	return nil
}

// step takes in one page. The page starts with the last record held, to show that this is still the same log.
func (x *Index) step(ctx context.Context, r *Reader, p *page) (done bool, err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	oldest := max(r.first, r.last-(mostSegments-1)<<segmentBits)
	if x.lastLine == "" || x.last < oldest {
		x.hasher, x.segments, x.last, x.lastLine = newHasher(), nil, oldest, ""
	}
	if err := p.fill(ctx, r.q, oldestFirst, x.last, max(x.last, r.last)); err != nil {
		return false, err
	}
	rows := p.rows
	if x.lastLine != "" {
		if len(rows) == 0 || string(rows[0].line) != x.lastLine {
			x.lastLine = ""
			return false, nil
		}
		rows = rows[1:]
	}
	for _, row := range rows {
		if n := len(x.segments); n == 0 || x.segments[n-1].number != row.seq>>segmentBits {
			x.segments = append(x.segments, &segment{number: row.seq >> segmentBits})
		}
		x.hasher.add(x.segments[len(x.segments)-1], row.seq, row.line)
	}
	for len(x.segments) > 0 && x.segments[0].number < oldest>>segmentBits {
		x.segments = slices.Clone(x.segments[1:]) // a search may hold the old list
	}
	if len(rows) == 0 {
		return true, nil
	}
	end := rows[len(rows)-1]
	x.last, x.lastLine = end.seq, string(end.line)
	return x.last >= r.last || x.lastLine == "", nil
}

// Search is List, but reads only the records that may match. Its Text finds a call's id or a hash only in full.
func (x *Index) Search(ctx context.Context, r *Reader, f Filter, limit int) (records []Record, more bool, err error) {
	f.Text, f.wholeIDs = strings.ToLower(f.Text), true
	return r.list(f, limit, func(c *collector) error {
		if err := x.update(ctx, r); err != nil || !r.made {
			return err
		}
		return x.search(ctx, r, c)
	})
}

func (x *Index) search(ctx context.Context, r *Reader, c *collector) error {
	x.mu.Lock()
	segments, query := x.segments, x.hasher.query(c.filter)
	x.mu.Unlock()
	newest, unindexed := c.filter.newest(r), c.filter.newest(r)
	var p page
	for _, s := range slices.Backward(segments) {
		start := s.number << segmentBits
		if start > newest {
			continue
		}
		x.mu.Lock()
		candidates := query.candidates(s)
		unindexed = min(newest, s.first()-1)
		x.mu.Unlock()
		for i := len(candidates) - 1; i >= 0; i-- {
			records, base := candidates[i], start+int64(i)<<blockBits
			if records == 0 || base > newest {
				continue
			}
			low, high := base+int64(bits.TrailingZeros64(records)), base+int64(bits.Len64(records)-1)
			if err := p.fill(ctx, r.q, newestFirst, low, min(high, newest)); err != nil {
				return err
			}
			for _, row := range p.rows {
				if records>>(row.seq-base)&1 == 0 {
					continue
				}
				if err := c.offer(row); err != nil || c.full() {
					return err
				}
			}
		}
	}
	if unindexed < r.first {
		return nil
	}
	return r.scan(ctx, c, unindexed)
}

// first is the oldest record in s.
func (s *segment) first() int64 {
	i := 0
	for s.blocks[i].present == 0 {
		i++
	}
	return s.number<<segmentBits + int64(i)<<blockBits + int64(bits.TrailingZeros64(s.blocks[i].present))
}
