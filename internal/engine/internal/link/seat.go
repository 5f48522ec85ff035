package link

import (
	"cmp"
	"context"
	"strings"
	"sync/atomic"
)

// Seat is one host's standing in a crowd.
type Seat struct {
	// Quiet hears when a login is only waiting for its host, and so costs us nothing.
	Quiet chan struct{}

	// queueing is a lock that a caller can stop waiting for.
	queueing chan struct{}
	// next is a login that has had its turn, for the next dial.
	next atomic.Pointer[login]
	// links counts those that are open or being dialled.
	links atomic.Int32
}

// NewSeat is for all of one host's dials.
func NewSeat() *Seat { return &Seat{Quiet: make(chan struct{}, 1), queueing: make(chan struct{}, 1)} }

func (s *Seat) fallQuiet() {
	select {
	case s.Quiet <- struct{}{}:
	default:
	}
}

func (d Dialer) paced() bool { return d.Crowd != nil && d.Destination != "" }

// AwaitTurn returns once the host has a link, or may dial one at once. A call's deadline starts after it, since a wait
// behind our own logins says nothing of the host. It also returns if the queue is behind a host that does not answer.
// Call done when the call has ended.
func (d Dialer) AwaitTurn(ctx context.Context) (done func(), err error) {
	s, nothing := d.Seat, func() {}
	if !d.paced() {
		return nothing, nil
	}
	select {
	case s.queueing <- struct{}{}:
		defer func() { <-s.queueing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if s.next.Load() != nil || s.links.Load() > 0 {
		return nothing, nil
	}
	door, err := d.door(ctx)
	if err != nil {
		return nil, d.Interrupted(err)
	}
	waiting, giveUp := context.WithCancel(ctx)
	defer giveUp()
	l, err := door.enter(waiting, giveUp, s.fallQuiet)
	if err != nil {
		s.fallQuiet()
		return nothing, ctx.Err()
	}
	s.next.Store(l)
	return func() {
		if s.next.CompareAndSwap(l, nil) {
			l.end()
		}
	}, nil
}

// admit gives the login that has had its turn, or else waits for one.
func (d Dialer) admit(ctx context.Context) (*login, error) {
	if !d.paced() {
		return &login{}, nil
	}
	if l := d.Seat.next.Swap(nil); l != nil {
		return l, nil
	}
	door, err := d.door(ctx)
	if err != nil {
		return nil, err
	}
	return door.enter(ctx, d.Seat.fallQuiet, d.Seat.fallQuiet)
}

// door is the first sshd on the way to the host, which may be a jump host that many share.
func (d Dialer) door(ctx context.Context) (*door, error) {
	ctx, cancel := context.WithTimeout(ctx, d.patience())
	defer cancel()
	settings, err := d.Settings(ctx)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	jump, _, _ := strings.Cut(settings["proxyjump"], ",")
	return d.Crowd.door(cmp.Or(jump, settings["proxycommand"], settings["hostname"]+":"+settings["port"])), nil
}
