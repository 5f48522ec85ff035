// Package gated is the client of a gate. It believes nothing that it is sent, and has no other way to the host.
package gated

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/auscult/auscult/internal/engine/internal/link"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/wire"
)

// command is ignored by a gate, but for the name of a certificate's holder after it.
// A key that still has a shell finds no such program, and gets no further.
const command = "auscult-gate"

var errGarbled = errors.New("the gate's reply is garbled; the next call reconnects")

// Gate is one host's gate. Its calls share one connection.
type Gate struct {
	dialer link.Dialer
	// dialling is a lock that a caller can stop waiting for.
	dialling chan struct{}
	conn     *conn
}

// New connects at the first use.
func New(d link.Dialer) *Gate {
	d.Private = true
	return &Gate{dialer: d, dialling: make(chan struct{}, 1)}
}

// Hello connects if need be, and returns the gate's account of itself.
func (g *Gate) Hello(ctx context.Context) (wire.Hello, error) {
	c, err := g.connect(ctx)
	if err != nil {
		return wire.Hello{}, err
	}
	return c.hello, nil
}

// Call sends one request and waits for its response.
func (g *Gate) Call(ctx context.Context, req wire.Request) (wire.Response, error) {
	c, err := g.connect(ctx)
	if err != nil {
		return wire.Response{}, err
	}
	return c.call(ctx, req)
}

// Close ends the connection, and with it the gate's process.
func (g *Gate) Close() error {
	g.dialling <- struct{}{}
	defer func() { <-g.dialling }()
	if g.conn != nil {
		g.conn.End()
	}
	return nil
}

func (g *Gate) connect(ctx context.Context) (*conn, error) {
	select {
	case g.dialling <- struct{}{}:
		defer func() { <-g.dialling }()
	case <-ctx.Done():
		return nil, g.dialer.Interrupted(ctx.Err())
	}
	if g.conn != nil && !g.conn.IsClosed() {
		return g.conn, nil
	}
	c := &conn{waiting: map[uint64]chan wire.Response{}}
	l, err := g.dialer.Dial(ctx, link.Session{
		Command: strings.TrimSpace(command + " " + g.dialer.Claim.Caller), Stderr: io.Discard, Explain: g.explain,
		Greet: func(l *link.Link) error { return g.greet(l, &c.hello) },
	})
	if err != nil {
		return nil, err
	}
	c.Link, c.idle, g.conn = l, time.AfterFunc(link.MaxIdle, l.Close), c
	go c.listen()
	return c, nil
}

func (g *Gate) greet(l *link.Link, hello *wire.Hello) error {
	const limit = 1 << 20
	if _, err := l.ReadUntil(wire.Banner, limit); err != nil {
		return err
	}
	line, err := l.ReadUntil("\n", limit)
	switch {
	case err != nil:
		return err
	case json.Unmarshal(line, hello) != nil:
		return errGarbled
	case hello.Wire != wire.Version:
		return status.Errorf(status.Unavailable, "the gate speaks wire format %d, and this Auscult %d; %s", hello.Wire, wire.Version, g.Upgrade(*hello))
	case hello.Error != "":
		return status.Errorf(status.Unavailable, "the gate on %s serves nothing: %s", g.dialer.Name, hello.Error)
	}
	return nil
}

func (g *Gate) explain(stderr string) error {
	// The gate's account has the same name, and ssh gives that when it refuses a key.
	if strings.Contains(stderr, command) && !strings.Contains(stderr, command+"@") {
		return status.Errorf(status.Unavailable, "this key has a shell on %s and no gate, so it is not used; set one up with: auscult harden %[1]s", g.dialer.Name)
	}
	return nil
}

// Upgrade words the way out of a difference in versions.
func (g *Gate) Upgrade(hello wire.Hello) string {
	return "its version is " + hello.Version + ", which a person can replace with: auscult harden " + g.dialer.Name + " --apply"
}

type conn struct {
	*link.Link
	hello wire.Hello
	idle  *time.Timer

	writing sync.Mutex
	mu      sync.Mutex
	last    uint64
	waiting map[uint64]chan wire.Response
	failure error
}

func (c *conn) call(ctx context.Context, req wire.Request) (wire.Response, error) {
	c.idle.Reset(link.MaxIdle)
	answer := make(chan wire.Response, 1)
	c.mu.Lock()
	c.last++
	req.ID, c.waiting[c.last] = c.last, answer
	c.mu.Unlock()
	c.send(ctx, req)
	select {
	case response := <-answer:
		return response, nil
	case <-c.Closed:
		c.mu.Lock()
		defer c.mu.Unlock()
		if len(answer) > 0 {
			return <-answer, nil
		}
		if c.failure != nil {
			return wire.Response{}, c.failure
		}
		return wire.Response{}, link.ErrLost
	case <-ctx.Done():
	}
	// A gate keeps its own, shorter deadline, so one that is late has stopped answering.
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		c.Close()
	} else {
		brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		c.send(brief, wire.Request{ID: req.ID, Cancel: true})
	}
	return wire.Response{}, ctx.Err()
}

func (c *conn) send(ctx context.Context, req wire.Request) {
	defer context.AfterFunc(ctx, c.Close)() // half a message cannot be taken back
	c.writing.Lock()
	defer c.writing.Unlock()
	if json.NewEncoder(c.In).Encode(req) != nil {
		c.Close()
	}
}

// listen hands out responses. Anything else, even one that was not asked for, ends the connection.
func (c *conn) listen() {
	defer c.Close()
	defer c.idle.Stop()
	for {
		var response wire.Response
		line, err := c.ReadUntil("\n", wire.MaxLine)
		if err != nil && !errors.Is(err, link.ErrTooLong) {
			return
		}
		understood := err == nil && json.Unmarshal(line, &response) == nil
		c.mu.Lock()
		answer := c.waiting[response.ID]
		if delete(c.waiting, response.ID); !understood || answer == nil {
			c.failure = errGarbled
			c.mu.Unlock()
			return
		}
		answer <- response
		c.mu.Unlock()
	}
}
