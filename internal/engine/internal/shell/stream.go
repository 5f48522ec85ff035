package shell

import (
	"bytes"
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/auscult/auscult/internal/child"
	"github.com/auscult/auscult/internal/engine/internal/link"
	"github.com/auscult/auscult/internal/host"
)

const (
	heartbeat = 5 * time.Second
	// maxStderr holds one complaint about each of very many files.
	maxStderr = 8 << 20
)

// stream is one running loop. Requests are pipelined, and each sender reads its own reply in turn.
type stream struct {
	*link.Link
	self host.Self

	stderr child.Buffer
	// token ends each reply's error output, and held is the end of that output, which may be its start.
	token string
	held  []byte
	// prompts signals each time that sudo asks for the password.
	prompts chan struct{}

	// booked is the weight of the requests that are unanswered.
	booked atomic.Int64

	writing sync.Mutex // keeps the order of requests that of the queue
	mu      sync.Mutex
	queue   []*reply
	awaited map[string]*reply // by nonce, those whose standard error may be wanted
	since   time.Time         // when the queue last moved
}

func newStream() *stream {
	return &stream{
		stderr: child.Buffer{Limit: maxStderr}, token: rand.Text(), prompts: make(chan struct{}, 1),
		awaited: map[string]*reply{}, since: time.Now(),
	}
}

// Write gives each reply its own error output, which the token and the reply's nonce end. The token twice is sudo's prompt.
func (s *stream) Write(stderr []byte) (int, error) {
	rest, size := slices.Concat(s.held, stderr), len(s.token)
	for {
		text, after, found := bytes.Cut(rest, []byte(s.token))
		if !found || len(after) < size {
			break
		}
		_, _ = s.stderr.Write(text)
		s.endStderr(string(after[:size]))
		rest = after[size:]
	}
	sure := max(len(rest)-2*size, 0)
	_, _ = s.stderr.Write(rest[:sure])
	s.held = rest[sure:]
	return len(stderr), nil
}

func (s *stream) endStderr(nonce string) {
	if nonce == s.token {
		select {
		case s.prompts <- struct{}{}:
		default:
		}
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if text, r := s.stderr.Take(), s.awaited[nonce]; r != nil {
		r.stderr <- text
		delete(s.awaited, nonce)
	}
}

// send queues a request. If the stream has failed, the reply's turn never comes.
func (s *stream) send(ctx context.Context, op string, args []string) *reply {
	r := &reply{stream: s, op: op, end: []byte(rand.Text()), sep: rand.Text(), turn: make(chan struct{}), stderr: make(chan string, 1)}
	var b bytes.Buffer
	b.WriteString(op + " " + string(r.end) + " " + r.sep + " " + s.token + "\n")
	for _, arg := range args {
		lines := strings.Split(arg, "\n")
		for _, line := range lines[:len(lines)-1] {
			b.WriteString("+" + line + "\n")
		}
		b.WriteString("=" + lines[len(lines)-1] + "\n")
	}
	b.WriteString(".\n")

	// Half a request cannot be taken back, so a write that outlasts its call ends the stream.
	defer context.AfterFunc(ctx, s.Close)()
	s.writing.Lock()
	defer s.writing.Unlock()
	s.mu.Lock()
	s.queue, s.awaited[string(r.end)] = append(s.queue, r), r
	if len(s.queue) == 1 {
		s.since = time.Now()
		close(r.turn)
	}
	s.mu.Unlock()
	if _, err := s.In.Write(b.Bytes()); err != nil {
		s.Close()
	}
	return r
}

// advance passes the turn to the next reply.
func (s *stream) advance() {
	s.mu.Lock()
	defer s.mu.Unlock()
	ended := s.queue[0]
	if s.booked.Add(-weightOf(ended.op)); ended.status == 0 {
		delete(s.awaited, string(ended.end))
	}
	s.queue, s.since = s.queue[1:], time.Now()
	if len(s.queue) > 0 {
		close(s.queue[0].turn)
	}
}

// load tells how many requests are unanswered, and for how long nothing has moved.
func (s *stream) load() (pending int, still time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.queue), time.Since(s.since)
}

// beat keeps the host's watchdog content until the stream closes or is retired.
func (s *stream) beat(retire func(idle time.Duration) bool) {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		select {
		case <-s.Closed:
			return
		case <-ticker.C:
		}
		if pending, still := s.load(); pending == 0 && retire(still) {
			s.Close()
			return
		}
		s.writing.Lock()
		_, _ = s.In.Write([]byte("H\n")) // a failure shows in the next request
		s.writing.Unlock()
	}
}
