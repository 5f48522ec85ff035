package link

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// lanes keeps the logins under way at one sshd below 10, where its default MaxStartups begins to drop them.
	lanes = 6
	// places is how many logins may be at work at once while a processor is busy: ours, or one that many hosts share.
	places = 4
)

// Crowd paces the logins to many hosts, and bounds their replies together. The zero value is ready.
type Crowd struct {
	// held is the size of the replies that are being read.
	held atomic.Int64

	mu    sync.Mutex
	doors map[string]*door
	cpu   *processor
}

// door is the logins under way at one sshd.
type door struct {
	cpu   *processor
	lanes chan struct{}
	// entered counts the logins that got a lane, and silent those in one whose host says nothing.
	entered, silent atomic.Int64
}

func (c *Crowd) door(name string) *door {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.doors == nil {
		c.doors, c.cpu = map[string]*door{}, &processor{places: make(chan struct{}, places)}
	}
	if c.doors[name] == nil {
		c.doors[name] = &door{cpu: c.cpu, lanes: make(chan struct{}, lanes)}
	}
	return c.doors[name]
}

// enter waits for a lane, and then for the processor. It calls stuck if the lanes are all held by logins whose
// host does not answer, and quiet if this one's does not.
func (d *door) enter(ctx context.Context, stuck, quiet func()) (*login, error) {
	if err := d.awaitLane(ctx, stuck); err != nil {
		return nil, err
	}
	select {
	case d.cpu.places <- struct{}{}:
		return newLogin(d, quiet), nil
	case <-ctx.Done():
		<-d.lanes
		return nil, ctx.Err()
	}
}

func (d *door) awaitLane(ctx context.Context, stuck func()) error {
	entered := make(chan struct{})
	defer close(entered)
	go func() { // apart, since to wake from the wait below is to lose one's turn
		for {
			before := d.entered.Load()
			select {
			case <-entered:
				return
			case <-time.After(3 * quietAfter):
			}
			if d.entered.Load() == before && d.silent.Load() == lanes {
				stuck()
				return
			}
		}
	}()
	select {
	case d.lanes <- struct{}{}:
		d.entered.Add(1)
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// processor is the places that all doors share. A login that is under way cannot wait for one, so it may be owed it.
type processor struct {
	places chan struct{}

	mu   sync.Mutex
	owed int
}

func (p *processor) seize() {
	p.mu.Lock()
	defer p.mu.Unlock()
	select {
	case p.places <- struct{}{}:
	default:
		p.owed++
	}
}

func (p *processor) release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.owed > 0 {
		p.owed--
	} else {
		<-p.places
	}
}
