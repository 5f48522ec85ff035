package shell

import (
	"context"
	"time"

	"github.com/auscult/auscult/internal/engine/internal/link"
	"github.com/auscult/auscult/internal/host"
)

// sendOnce is send for a request that others would see twice. It cannot move once it is sent, so it waits
// for a stream with nothing ahead of it.
func (h *Host) sendOnce(ctx context.Context, op string, args ...string) (*reply, error) {
	if err := sendable(args); err != nil {
		return nil, err
	}
	s, err := h.acquireIdle(ctx, weightOf(op))
	if err != nil && ctx.Err() != nil {
		return nil, host.ErrNoTurn
	} else if err != nil {
		return nil, err
	}
	r := s.send(ctx, op, args)
	select {
	case <-r.turn:
		r.bind(ctx, h.doubt)
		return r, nil
	case <-s.Closed:
		return nil, link.ErrLost
	case <-ctx.Done():
		go r.discard(grace)
		return nil, host.ErrNoTurn
	}
}

func (h *Host) acquireIdle(ctx context.Context, weight int64) (*stream, error) {
	for {
		s, err := h.acquire(ctx, weight)
		if err != nil || s.booked.Load() == weight {
			return s, err
		}
		s.booked.Add(-weight)
		time.Sleep(10 * time.Millisecond)
	}
}
