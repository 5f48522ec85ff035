package shell

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/auscult/auscult/internal/engine/internal/child"
	"github.com/auscult/auscult/internal/host"
)

const (
	heartbeat = 5 * time.Second
	// maxStderr holds one complaint about each of very many files.
	maxStderr = 8 << 20
)

// stream is one running loop. Requests are pipelined, and each sender reads its own reply in turn.
type stream struct {
	cmd    *exec.Cmd
	stdin  *os.File
	stdout *os.File
	reader *bufio.Reader
	stderr child.Buffer
	token  string
	// prompts signals each time that sudo asks for the password.
	prompts chan struct{}
	self    host.Self

	closing sync.Once
	closed  chan struct{}
	exited  chan struct{}

	writing sync.Mutex // keeps the order of requests that of the queue
	mu      sync.Mutex
	queue   []*reply
	awaited []*reply  // those whose standard error has not ended
	since   time.Time // when the queue last moved
}

func startStream(cmd *exec.Cmd, token string) (*stream, error) {
	var theirs, ours [3]*os.File
	defer closeAll(&theirs)
	for i := range ours {
		r, w, err := os.Pipe()
		if err != nil {
			closeAll(&ours)
			return nil, err
		}
		if ours[i], theirs[i] = r, w; i == 0 {
			ours[i], theirs[i] = w, r
		}
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs[0], theirs[1], theirs[2]
	if err := cmd.Start(); err != nil {
		closeAll(&ours)
		return nil, err
	}
	s := &stream{
		cmd: cmd, stdin: ours[0], stdout: ours[1], reader: bufio.NewReaderSize(ours[1], 64<<10),
		stderr: child.Buffer{Limit: maxStderr}, token: token, prompts: make(chan struct{}, 1),
		closed: make(chan struct{}), exited: make(chan struct{}), since: time.Now(),
	}
	go s.wait(ours[2])
	return s, nil
}

func closeAll(files *[3]*os.File) {
	for _, f := range files {
		if f != nil {
			_ = f.Close()
		}
	}
}

func (s *stream) wait(stderr *os.File) {
	drained := make(chan struct{})
	go func() {
		s.sortStderr(stderr)
		close(drained)
	}()
	_ = s.cmd.Wait() // the loop always ends by a signal, so the status tells nothing
	select {
	case <-drained:
	case <-time.After(100 * time.Millisecond): // a ProxyCommand may hold the pipe
	}
	_ = stderr.Close()
	close(s.exited)
	s.close()
}

// sortStderr gives each reply its own error output. Before the first request, the token is sudo's prompt.
func (s *stream) sortStderr(stderr io.Reader) {
	token, buf := []byte(s.token), make([]byte, 16<<10)
	for held := 0; ; {
		n, err := stderr.Read(buf[held:])
		rest := buf[:held+n]
		for {
			text, after, found := bytes.Cut(rest, token)
			if !found {
				break
			}
			_, _ = s.stderr.Write(text)
			s.endStderr()
			rest = after
		}
		if held = min(len(rest), len(token)-1); err != nil {
			_, _ = s.stderr.Write(rest)
			return
		}
		_, _ = s.stderr.Write(rest[:len(rest)-held])
		copy(buf, rest[len(rest)-held:])
	}
}

func (s *stream) endStderr() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.awaited) > 0 {
		s.awaited[0].stderr <- s.stderr.Take()
		s.awaited = s.awaited[1:]
		return
	}
	select {
	case s.prompts <- struct{}{}:
	default:
	}
}

// send queues a request. If the stream has failed, the reply's turn never comes.
func (s *stream) send(ctx context.Context, op string, args []string) *reply {
	r := &reply{stream: s, end: []byte(rand.Text()), sep: rand.Text(), turn: make(chan struct{}), stderr: make(chan string, 1)}
	var b bytes.Buffer
	b.WriteString(op + " " + string(r.end) + " " + r.sep + " " + s.token + "\n")
	for _, arg := range args {
		for line, rest, more := "", arg, true; more; {
			if line, rest, more = strings.Cut(rest, "\n"); more {
				b.WriteString("+" + line + "\n")
			} else {
				b.WriteString("=" + line + "\n")
			}
		}
	}
	b.WriteString(".\n")

	// Half a request cannot be taken back, so a write that outlasts its call ends the stream.
	defer context.AfterFunc(ctx, s.close)()
	s.writing.Lock()
	defer s.writing.Unlock()
	s.mu.Lock()
	s.queue, s.awaited = append(s.queue, r), append(s.awaited, r)
	if len(s.queue) == 1 {
		s.since = time.Now()
		close(r.turn)
	}
	s.mu.Unlock()
	if _, err := s.stdin.Write(b.Bytes()); err != nil {
		s.close()
	}
	return r
}

// advance passes the turn to the next reply.
func (s *stream) advance() {
	s.mu.Lock()
	defer s.mu.Unlock()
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
		case <-s.closed:
			return
		case <-ticker.C:
		}
		if pending, still := s.load(); pending == 0 && retire(still) {
			s.close()
			return
		}
		s.writing.Lock()
		_, _ = s.stdin.WriteString("H\n") // a failure shows in the next request
		s.writing.Unlock()
	}
}

// close ends the loop's input, on which it kills all that it runs. ssh gets a moment to pass that on.
func (s *stream) close() {
	s.closing.Do(func() {
		close(s.closed)
		_, _ = s.stdin.Close(), s.stdout.Close()
		time.AfterFunc(time.Second, s.kill)
	})
}

func (s *stream) kill() {
	if !isClosed(s.exited) {
		_ = child.Kill(s.cmd.Process)
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
