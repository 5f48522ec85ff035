package link

import (
	"bytes"
	"cmp"
	"context"
	"strings"
	"sync"
	"time"
)

const (
	// lanes keeps the logins under way at one sshd below 10, where its default MaxStartups begins to drop them.
	lanes = 6
	// quietAfter is how long a login may wait for its host before other hosts may take its place.
	quietAfter = time.Second
)

// Crowd paces the logins to many hosts. The zero value is ready.
type Crowd struct {
	mu    sync.Mutex
	doors map[string]chan struct{}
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
	name := cmp.Or(jump, settings["proxycommand"], settings["hostname"]+":"+settings["port"])
	c.mu.Lock()
	if c.doors == nil {
		c.doors = map[string]chan struct{}{}
	}
	if c.doors[name] == nil {
		c.doors[name] = make(chan struct{}, lanes)
	}
	door := c.doors[name]
	c.mu.Unlock()

	// A queue that does not move is behind hosts that do not answer.
	stuck := time.AfterFunc(3*quietAfter, d.Quiet)
	defer stuck.Stop()
	select {
	case door <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	return &login{leave: sync.OnceFunc(func() { <-door }), quiet: time.AfterFunc(quietAfter, d.Quiet)}, nil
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
