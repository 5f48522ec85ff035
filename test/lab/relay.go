package lab

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Relay is a slow network in front of a host's sshd. Its Host is the same host, reached through it.
type Relay struct {
	*Host
	listener net.Listener
	delay    time.Duration

	mu    sync.Mutex
	links []*link
	// trips is the longest chain of request and reply that has reached the client, on any connection.
	trips int
}

// link is one connection.
type link struct {
	client, server net.Conn
	frozen         atomic.Bool
	asked          int // the furthest request that reached the server; under Relay.mu
}

// Relay puts a network with this round-trip time before the host, until the test ends.
func (h *Host) Relay(t testing.TB, roundTrip time.Duration) *Relay {
	t.Helper()
	r, err := NewRelay(h, roundTrip)
	check(t, err)
	t.Cleanup(r.Stop)
	return r
}

// NewRelay is Host.Relay outside a test.
func NewRelay(h *Host, roundTrip time.Duration) (*Relay, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	via := *h
	via.SSHConfig = h.Scratch + "/ssh_config." + port
	config := fmt.Sprintf("HostName 127.0.0.1\nPort %s\nHostKeyAlias %s\nInclude %s\n", port, h.Addr, h.SSHConfig)
	if err := os.WriteFile(via.SSHConfig, []byte(config), 0o600); err != nil {
		listener.Close()
		return nil, err
	}
	r := &Relay{Host: &via, listener: listener, delay: roundTrip / 2}
	go r.serve()
	return r, nil
}

// Trips counts the round trips that work waits for, one after another: requests that are in flight
// together count once. The count is exact when the host answers well within the round-trip time.
func (r *Relay) Trips(work func()) int {
	time.Sleep(4 * r.delay) // lets what is in flight land
	before := r.reached()
	work()
	return r.reached() - before
}

func (r *Relay) reached() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.trips
}

// Freeze makes the open connections drop all data, and even their closing. New ones work.
func (r *Relay) Freeze() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, l := range r.links {
		l.frozen.Store(true)
	}
}

// Stop closes every connection. The host stays up.
func (r *Relay) Stop() {
	r.listener.Close()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, l := range r.links {
		l.client.Close()
		l.server.Close()
	}
}

func (r *Relay) serve() {
	for {
		client, err := r.listener.Accept()
		if err != nil {
			return
		}
		server, err := net.Dial("tcp", net.JoinHostPort(r.Addr, "22"))
		if err != nil {
			client.Close()
			continue
		}
		l := &link{client: client, server: server}
		r.mu.Lock()
		r.links = append(r.links, l)
		r.mu.Unlock()
		go r.forward(l, client, server, &r.trips, &l.asked, 1)
		go r.forward(l, server, client, &l.asked, &r.trips, 0)
	}
}

// forward carries one direction. Data takes its place in the chain from what its sender had heard
// (a request is one step further on), and passes that to what its receiver has heard.
func (r *Relay) forward(l *link, from, to net.Conn, sender, receiver *int, step int) {
	type packet struct {
		data  []byte
		due   time.Time
		place int
	}
	wire := make(chan packet, 1024)
	go func() {
		defer close(wire)
		buf := make([]byte, 64<<10)
		for {
			n, err := from.Read(buf)
			if err != nil {
				return
			}
			r.mu.Lock()
			place := *sender + step
			r.mu.Unlock()
			wire <- packet{bytes.Clone(buf[:n]), time.Now().Add(r.delay), place}
		}
	}()
	for p := range wire {
		time.Sleep(time.Until(p.due))
		if l.frozen.Load() {
			continue
		}
		r.mu.Lock()
		*receiver = max(*receiver, p.place)
		r.mu.Unlock()
		_, _ = to.Write(p.data) // the other direction notices a broken connection
	}
	if !l.frozen.Load() {
		to.Close()
	}
}
