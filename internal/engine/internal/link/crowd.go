package link

import (
	"bytes"
	"cmp"
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// lanes keeps the logins under way at one sshd below 10, where its default MaxStartups begins to drop them.
	lanes = 6
	// quietAfter is how long a login may wait for its host before other hosts may take its place.
	quietAfter = time.Second
)

// Crowd paces the logins to many hosts, and bounds their replies together. The zero value is ready.
type Crowd struct {
	// held is the size of the replies that are being read.
	held atomic.Int64

	mu    sync.Mutex
	doors map[string]*door
}

// door is the logins under way at one sshd.
type door struct {
	lanes chan struct{}
	// entered counts the logins that got a lane.
	entered atomic.Uint64
}

// admit waits for a lane at the first sshd on the way to the host, which may be a jump host that many share.
func (c *Crowd) admit(ctx context.Context, d Dialer) (*login, error) {
	if c == nil || d.Destination == "" {
		return &login{leave: func() {}}, nil
	}
	settings, err := d.Settings(ctx)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	jump, _, _ := strings.Cut(settings["proxyjump"], ",")
	return c.door(cmp.Or(jump, settings["proxycommand"], settings["hostname"]+":"+settings["port"])).enter(ctx, d.Quiet)
}

func (c *Crowd) door(name string) *door {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.doors == nil {
		c.doors = map[string]*door{}
	}
	if c.doors[name] == nil {
		c.doors[name] = &door{lanes: make(chan struct{}, lanes)}
	}
	return c.doors[name]
}

// enter waits for a lane. A queue that does not move is behind a host that does not answer, so other hosts
// may take the place of those in it. One that is only long keeps them out, since their deadlines would run in it.
func (d *door) enter(ctx context.Context, quiet func()) (*login, error) {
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
			if d.entered.Load() == before {
				quiet()
				return
			}
		}
	}()
	select {
	case d.lanes <- struct{}{}:
		d.entered.Add(1)
		return &login{leave: sync.OnceFunc(func() { <-d.lanes }), quiet: time.AfterFunc(quietAfter, quiet)}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// login follows one login through ssh's error output, which with -v tells a handshake from a wait.
type login struct {
	leave func()
	quiet *time.Timer

	mu     sync.Mutex
	stderr []byte
	read   int
	ended  bool
}

func (l *login) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ended || len(l.stderr) > 256<<10 {
		return len(p), nil
	}
	l.stderr = append(l.stderr, p...)
	for l.quiet != nil {
		line, _, whole := bytes.Cut(l.stderr[l.read:], []byte("\n"))
		if !whole {
			break
		}
		switch l.read += len(line) + 1; {
		case bytes.HasPrefix(line, []byte("debug1: Remote protocol version")):
			l.quiet.Stop()
		case bytes.HasPrefix(line, []byte("Authenticated to ")):
			l.leave()
			// A host that is slow now is more likely busy than dead, and more logins would only slow it further.
			l.quiet.Reset(5 * quietAfter)
		case bytes.HasPrefix(line, []byte("debug1: channel_connect_stdio_fwd")): // that was a jump host
			l.quiet.Reset(quietAfter)
		}
	}
	return len(p), nil
}

func (l *login) said() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return string(l.stderr)
}

func (l *login) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ended, l.stderr = true, nil
	if l.leave(); l.quiet != nil {
		l.quiet.Stop()
	}
}
