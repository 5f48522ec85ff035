// Package roll keeps made-up credentials from the database. Any number of them share one paced reading of the hashes
// of the real ones, so they cannot take its connections from those who are signed in.
package roll

import (
	"context"
	"sync"
	"time"

	"github.com/auscult/auscult/internal/store"
)

// spacing is the pause between two readings, and so the most that a new credential's first use waits for its turn.
const spacing = 50 * time.Millisecond

// Roll is the hashes in one table. It may still hold one that has left the table.
type Roll struct {
	db    store.Querier
	query string
	turn  sync.Mutex

	mu     sync.Mutex
	hashes map[string]bool
	// next has not begun, so it will see every row that was made before now.
	next *reading
}

type reading struct {
	done   chan struct{}
	hashes map[string]bool
	err    error
}

// Of does no I/O. The table has a column named hash.
func Of(db store.Querier, table string) *Roll {
	return &Roll{db: db, query: "SELECT hash FROM " + table}
}

// Holds waits only for a hash that it has not seen.
func (r *Roll) Holds(ctx context.Context, hash string) (bool, error) {
	r.mu.Lock()
	if r.hashes[hash] {
		r.mu.Unlock()
		return true, nil
	}
	if r.next == nil {
		r.next = &reading{done: make(chan struct{})}
		go r.refresh(context.WithoutCancel(ctx), r.next)
	}
	next := r.next
	r.mu.Unlock()
	select {
	case <-next.done:
		return next.hashes[hash], next.err
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

func (r *Roll) refresh(ctx context.Context, this *reading) {
	r.turn.Lock()
	r.mu.Lock()
	r.next = nil
	r.mu.Unlock()
	if this.hashes, this.err = r.read(ctx); this.err == nil {
		r.mu.Lock()
		r.hashes = this.hashes
		r.mu.Unlock()
	}
	close(this.done)
	time.AfterFunc(spacing, r.turn.Unlock)
}

func (r *Roll) read(ctx context.Context) (map[string]bool, error) {
	hashes := map[string]bool{}
	return hashes, r.db.Each(ctx, func(row store.Row) error {
		var hash string
		err := row.Scan(&hash)
		hashes[hash] = true
		return err
	}, r.query)
}
