// Package link is one long-lived login: a child process, its pipes, and the account of why it failed.
package link

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/auscult/auscult/internal/child"
)

// MaxIdle is how long a link stays open unused.
const MaxIdle = 10 * time.Minute

// Link is a running login.
type Link struct {
	In  io.Writer
	Out *bufio.Reader
	// Closed closes when the link is given up or fails, and Exited once its process has gone.
	Closed, Exited chan struct{}

	cmd           *exec.Cmd
	stdin, stdout *os.File
	closing       sync.Once
}

func start(cmd *exec.Cmd, stderr io.Writer) (*Link, error) {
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
	l := &Link{
		In: ours[0], Out: bufio.NewReaderSize(ours[1], 32<<10), Closed: make(chan struct{}), Exited: make(chan struct{}),
		cmd: cmd, stdin: ours[0], stdout: ours[1],
	}
	go l.wait(ours[2], stderr)
	return l, nil
}

func closeAll(files *[3]*os.File) {
	for _, f := range files {
		if f != nil {
			_ = f.Close()
		}
	}
}

func (l *Link) wait(pipe *os.File, stderr io.Writer) {
	drained := make(chan struct{})
	go func() {
		// Hiding WriteTo makes the copy use this small buffer, of which a fleet has hundreds.
		_, _ = io.CopyBuffer(stderr, struct{ io.Reader }{pipe}, make([]byte, 4<<10))
		close(drained)
	}()
	_ = l.cmd.Wait() // what it said tells more than its status
	select {
	case <-drained:
	case <-time.After(100 * time.Millisecond): // a ProxyCommand may hold the pipe
	}
	_ = pipe.Close()
	close(l.Exited)
	l.Close()
}

// Close ends the far side's input, on which that ends all that it runs. ssh gets a moment to pass that on.
func (l *Link) Close() {
	l.closing.Do(func() {
		close(l.Closed)
		_, _ = l.stdin.Close(), l.stdout.Close()
		time.AfterFunc(time.Second, l.kill)
	})
}

// End is Close for a process that is about to exit: it waits briefly, then kills.
func (l *Link) End() {
	l.Close()
	select {
	case <-l.Exited:
	case <-time.After(100 * time.Millisecond):
		l.kill()
	}
}

// IsClosed reports whether the link is of no more use.
func (l *Link) IsClosed() bool { return Done(l.Closed) }

func (l *Link) kill() {
	if !Done(l.Exited) {
		_ = child.Kill(l.cmd.Process)
	}
}

// Done reports whether a channel has been closed.
func Done(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// ErrTooLong is a host that talks on and on.
var ErrTooLong = errors.New("the host sent far more than expected")

// ReadUntil returns what comes before a marker that ends a line, if that is at most limit bytes.
func (l *Link) ReadUntil(marker string, limit int) ([]byte, error) {
	var seen []byte
	for len(seen) < limit {
		line, err := l.Out.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
		seen = append(seen, line...)
		if before, found := bytes.CutSuffix(seen, []byte(marker)); found {
			return before, nil
		}
	}
	return nil, ErrTooLong
}
