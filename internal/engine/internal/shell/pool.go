// Package shell is a machine reached through long-lived sh streams, usually over the system's ssh.
// Nothing is uploaded or written there, and nothing that a caller gives is parsed as shell.
package shell

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/auscult/auscult/internal/engine/internal/link"
	"github.com/auscult/auscult/internal/host"
)

const (
	// maxStreams stays below sshd's default MaxSessions, and streams are dialled one at a time for MaxStartups.
	maxStreams = 8
	// A queue this long is worth another stream, up to busyStreams.
	crowded, busyStreams = 6, 4
	// Streams beyond the usual number close after extraIdle.
	extraIdle = 30 * time.Second
)

// Host implements host.System.
type Host struct {
	dialer Dialer
	life   context.Context //nolint:containedctx // a dial is shared by calls, so it lasts as long as the Host
	end    context.CancelFunc

	mu       sync.Mutex
	streams  []*stream
	dialling *attempt
	// failedAt stops a host that refuses a spare stream from being asked at every call.
	failedAt time.Time
	// cutAt is when a request last ran out of time, which ended its stream.
	cutAt time.Time
	// patience is how long a request may hold up those behind it; slow links get more.
	patience time.Duration
	// suspect holds streams that must answer a ping before they are used again.
	suspect  map[*stream]bool
	password func() (string, error)
}

type attempt struct {
	done chan struct{}
	err  error
}

var _ host.System = (*Host)(nil)

// New connects at the first use.
func New(d Dialer) *Host {
	life, end := context.WithCancel(context.Background())
	return &Host{dialer: d, life: life, end: end, suspect: map[*stream]bool{}}
}

// send returns a reply whose turn has come. The request only reads, so if it is held up behind a
// slow one, or its stream fails before it answers, it is simply sent again on another stream.
func (h *Host) send(ctx context.Context, op string, args ...string) (*reply, error) {
	if err := sendable(args); err != nil {
		return nil, err
	}
	for failures := 0; ; {
		s, err := h.acquire(ctx, weightOf(op))
		if err != nil {
			return nil, err
		}
		r := s.send(ctx, op, args)
		if !h.awaitTurn(ctx, r) {
			go r.discard(grace)
			continue
		}
		r.bind(ctx, h.doubt)
		if _, err = s.Out.Peek(1); err == nil {
			return r, nil
		}
		r.release()
		if failures++; r.fail() != link.ErrLost || failures == 3 { //nolint:errorlint // never wrapped
			return nil, r.cause()
		}
	}
}

func sendable(args []string) error {
	if slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "\x00") }) {
		return errors.New("a path or argument holds a NUL byte")
	}
	return nil
}

func (h *Host) awaitTurn(ctx context.Context, r *reply) bool {
	for !link.Done(r.turn) {
		select {
		case <-r.turn:
		case <-r.stream.Closed:
			return false
		case <-ctx.Done():
			return false
		case <-time.After(50 * time.Millisecond):
			h.mu.Lock()
			move := h.stalled(r.stream) && h.choose() != nil
			h.mu.Unlock()
			if move {
				return false
			}
		}
	}
	return true
}

// weightOf is about how many small reads an operation is worth, so that two slow ones take different streams.
func weightOf(op string) int64 {
	switch op {
	case "ping":
		return 0
	case "run", opPacked, "start", "walk", "held", "find", "extract", "count", "get":
		return 8
	}
	return 1
}

// acquire books work on a stream as it chooses one, since requests that are made together choose together.
func (h *Host) acquire(ctx context.Context, weight int64) (*stream, error) {
	for {
		if err := errors.Join(ctx.Err(), h.life.Err()); err != nil {
			return nil, err
		}
		h.mu.Lock()
		s := h.choose()
		if s != nil {
			s.booked.Add(weight)
		}
		dial, connected := h.dialling, len(h.streams) > len(h.suspect)
		// Just after a cut, the host is known to be slow, and to blame the login would mislead.
		slow := time.Since(h.cutAt) < heartbeat
		h.mu.Unlock()
		if s != nil {
			return s, nil
		}
		var dialled chan struct{}
		if dial != nil {
			dialled = dial.done
		}
		select {
		case <-dialled:
			if dial.err != nil && !connected {
				return nil, dial.err
			}
		case <-time.After(20 * time.Millisecond):
		case <-ctx.Done():
			if !connected && !slow {
				return nil, h.dialer.Interrupted(ctx.Err())
			}
		}
	}
}

// choose returns the least busy stream that is moving, if any, and starts a dial if more are wanted.
func (h *Host) choose() *stream {
	h.streams = slices.DeleteFunc(h.streams, func(s *stream) bool { return s.IsClosed() })
	var best *stream
	var least int
	for _, s := range h.streams {
		if pending, _ := s.load(); !h.stalled(s) && (best == nil || s.booked.Load() < best.booked.Load()) {
			best, least = s, pending
		}
	}
	n := len(h.streams)
	wanted := best == nil && n < maxStreams || n < h.usual() || least >= crowded && n < busyStreams && h.dialer.Spare
	if wanted && h.dialling == nil && (n == 0 || time.Since(h.failedAt) > heartbeat) {
		h.dialling = &attempt{done: make(chan struct{})}
		go h.grow(h.dialling, n == 0)
	}
	return best
}

func (h *Host) usual() int {
	if h.dialer.Spare {
		return 2
	}
	return 1
}

func (h *Host) stalled(s *stream) bool {
	pending, still := s.load()
	return h.suspect[s] || pending > 0 && still > h.patience
}

func (h *Host) grow(a *attempt, first bool) {
	start := time.Now()
	s, err := h.dial(first)
	h.mu.Lock()
	defer h.mu.Unlock()
	defer close(a.done)
	if a.err, h.dialling = err, nil; err != nil {
		h.failedAt = time.Now()
		return
	}
	h.streams = append(h.streams, s)
	h.patience = min(max(250*time.Millisecond, time.Since(start)/2), time.Second)
	go s.beat(func(idle time.Duration) bool {
		h.mu.Lock()
		defer h.mu.Unlock()
		return idle > link.MaxIdle || idle > extraIdle && slices.Index(h.streams, s) >= h.usual()
	})
}

// doubt pings the idle streams after a request was cut off, since the network may be the cause.
func (h *Host) doubt() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.cutAt = time.Now()
	for _, s := range h.streams {
		if pending, _ := s.load(); pending > 0 || h.suspect[s] || s.IsClosed() {
			continue
		}
		h.suspect[s] = true
		go func() {
			s.send(h.life, "ping", nil).discard(2 * time.Second)
			h.mu.Lock()
			defer h.mu.Unlock()
			delete(h.suspect, s)
		}()
	}
}

// Self implements host.System, and connects if need be.
func (h *Host) Self(ctx context.Context) (host.Self, error) {
	s, err := h.acquire(ctx, 0)
	if err != nil {
		return host.Self{}, err
	}
	self := s.self
	self.Sessions = nil
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range h.streams {
		self.Sessions = append(self.Sessions, s.self.Sessions...)
	}
	return self, nil
}

// Close implements host.System.
func (h *Host) Close() error {
	h.end()
	h.mu.Lock()
	dial := h.dialling
	h.mu.Unlock()
	if dial != nil {
		<-dial.done
	}
	h.mu.Lock()
	streams := slices.Clone(h.streams)
	h.mu.Unlock()
	for _, s := range streams {
		s.Close()
	}
	for _, s := range streams {
		s.End()
	}
	return nil
}
