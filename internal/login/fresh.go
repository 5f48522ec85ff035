package login

import (
	"context"
	"sync"
	"time"
)

// retryAfter spaces our requests to the provider, whatever tokens arrive.
const retryAfter = time.Second

// fresh is something fetched from the provider. Callers share one fetch, and its failure.
type fresh[T any] struct {
	fetch func(context.Context) (T, error)

	mu             sync.Mutex
	value          T
	err            error
	fetched, tried time.Time
	fetching       chan struct{}
}

// get never returns a value older than maxAge. One that is young enough waits for no fetch.
func (f *fresh[T]) get(ctx context.Context, maxAge time.Duration) (value T, err error) {
	f.mu.Lock()
	if time.Since(f.fetched) < maxAge {
		defer f.mu.Unlock()
		return f.value, nil
	}
	if f.fetching == nil && (f.err == nil || time.Since(f.tried) >= retryAfter) {
		f.fetching = make(chan struct{})
		go f.refresh(context.WithoutCancel(ctx))
	}
	fetching := f.fetching
	f.mu.Unlock()
	if fetching != nil {
		select {
		case <-fetching:
		case <-ctx.Done():
			return value, ctx.Err()
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.err != nil {
		return value, f.err
	}
	return f.value, nil
}

func (f *fresh[T]) refresh(ctx context.Context) {
	value, err := f.fetch(ctx)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.err, f.tried = err, time.Now(); err == nil {
		f.value, f.fetched = value, f.tried
	}
	close(f.fetching)
	f.fetching = nil
}
