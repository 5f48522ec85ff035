package logs

import (
	"context"
	"maps"
	"slices"
	"time"
)

const (
	// logsAtOnce hides the round trips of a directory's many small files.
	logsAtOnce = 4
	// maxHeld bounds the rows that all logs together hold before they are merged.
	maxHeld = 10_000
)

// Search finds the newest wanted records. It stops at the limit, at the source's end or a little before the
// deadline. The logs of a directory are merged by time.
func (s Files) Search(ctx context.Context, q Query) (Found, error) {
	from, err := s.decode(q.Cursor)
	if err != nil {
		return Found{}, err
	}
	early, cancel := Early(ctx)
	defer cancel()
	soon := time.Now().Add(time.Minute)
	if deadline, ok := early.Deadline(); ok {
		soon = time.Now().Add(time.Until(deadline) / 4)
	}
	each := q
	each.Limit = min(q.Limit, maxHeld/max(1, len(s.Logs)))
	followers := make([]follower, len(s.Logs))
	var all group
	all.SetLimit(logsAtOnce)
	for i, paths := range s.Logs {
		t := &followers[i]
		*t = follower{source: s, query: each, paths: paths, soon: soon, stopped: AtEnd}
		if t.reached, t.begun = from.at[i]; !from.done[i] {
			all.Go(func() error { return t.follow(early) })
		}
	}
	if err := all.Wait(); err != nil {
		return Found{}, err
	}
	found, order := merge(followers, from, q.Limit)
	found.After = func(shown int) string { return s.encode(advance(from, followers, order[:shown])) }
	return found, ctx.Err()
}

// merge orders the rows of all logs. It also says which log each came from.
func merge(followers []follower, from cursor, limit int) (found Found, order []int) {
	found.Stopped = AtEnd
	taken, placed := make([]int, len(followers)), maps.Clone(from.at)
	for len(order) < limit {
		next := -1
		for i := range followers {
			t := &followers[i]
			_, hasPlace := placed[i]
			switch {
			case taken[i] == len(t.rows):
			case !hasPlace && len(placed) >= maxPositions: // it waits until the cursor has room
			case next < 0 || t.rows[taken[i]].order.After(followers[next].rows[taken[next]].order):
				next = i
			}
		}
		if next < 0 {
			break
		}
		t := &followers[next]
		found.Hits, order, placed[next] = append(found.Hits, t.rows[taken[next]].Hit), append(order, next), position{}
		if taken[next]++; taken[next] < len(t.rows) {
			continue
		}
		if t.stopped == AtLimit {
			break // its next row, which is not here, may be the newest
		}
		if t.stopped == AtEnd {
			delete(placed, next)
		}
	}
	for i := range followers {
		t := &followers[i]
		if found.Files = append(found.Files, t.covered...); t.note != "" {
			found.Note = t.note
		}
		switch {
		case found.Stopped == AtDeadline:
		case t.stopped != AtEnd:
			found.Stopped = t.stopped
		case taken[i] < len(t.rows):
			found.Stopped = AtLimit
		}
	}
	return found, order
}

// advance is the cursor once the given rows have been shown.
func advance(from cursor, followers []follower, order []int) cursor {
	c := cursor{slices.Clone(from.done), maps.Clone(from.at)}
	shown := make([]int, len(followers))
	for _, i := range order {
		c.at[i] = followers[i].rows[shown[i]].next
		shown[i]++
	}
	for i := range followers {
		if t := &followers[i]; shown[i] == len(t.rows) && t.stopped == AtEnd {
			c.done[i] = true
			delete(c.at, i)
		}
	}
	for i := range followers {
		_, hasPlace := c.at[i]
		if t := &followers[i]; shown[i] == len(t.rows) && !c.done[i] && t.begun && (hasPlace || len(c.at) < maxPositions) {
			c.at[i] = t.reached
		}
	}
	return c
}
