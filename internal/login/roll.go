package login

import (
	"context"
	"sync"
	"time"
)

// rollSpacing is the pause between two readings of the roll, and so the most that a new token's first use waits for its turn.
const rollSpacing = 50 * time.Millisecond

// roll is the hashes of all local tokens. Any number of made-up ones share one paced reading of it, so they
// cannot take the database from those who are signed in.
type roll struct {
	read func(context.Context) (map[string]bool, error)
	turn sync.Mutex

	mu     sync.Mutex
	hashes map[string]bool
	// next has not begun, so it will see every token that was made before now.
	next *reading
}

type reading struct {
	done   chan struct{}
	hashes map[string]bool
	err    error
}

// holds waits only for a hash that it has not seen.
func (r *roll) holds(ctx context.Context, hash string) (bool, error) {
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

func (r *roll) refresh(ctx context.Context, this *reading) {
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
	time.AfterFunc(rollSpacing, r.turn.Unlock)
}
