package shell

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/auscult/auscult/internal/engine/internal/link"
	"github.com/auscult/auscult/internal/ssh"
)

// grace is how long a reply that nobody wants may take to end by itself, which saves its stream.
const grace = 100 * time.Millisecond

// reply is the output of one request, readable once its turn has come.
type reply struct {
	stream *stream
	op     string
	end    []byte
	sep    string
	turn   chan struct{}
	stderr chan string

	// cause tells why reading stopped, and release detaches the stream from the call's context.
	cause   func() error
	release func() bool

	ready  int // buffered bytes that are known to be output
	ended  bool
	status int
}

// bind makes cancelling ctx end the stream, which is the only way to stop what runs on the host.
func (r *reply) bind(ctx context.Context, aborted func()) {
	r.release = context.AfterFunc(ctx, func() {
		r.stream.Close()
		aborted()
	})
	r.cause = func() error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return link.ErrLost
	}
}

func (r *reply) Read(p []byte) (int, error) {
	in := r.stream.Out
	for r.ready == 0 {
		if r.ended {
			return 0, io.EOF
		}
		buffered, _ := in.Peek(in.Buffered())
		switch at := bytes.Index(buffered, r.end); {
		case at > 0:
			r.ready = at
		case at == 0:
			if err := r.finish(); err != nil {
				return 0, r.fail()
			}
		case len(buffered) >= len(r.end):
			r.ready = len(buffered) - len(r.end) + 1
		default:
			if _, err := in.Peek(len(buffered) + 1); err != nil {
				return 0, r.fail()
			}
		}
	}
	n, _ := in.Read(p[:min(len(p), r.ready)])
	r.ready -= n
	return n, nil
}

func (r *reply) finish() error {
	line, err := r.stream.Out.ReadSlice('\n')
	if err != nil {
		return err
	}
	if r.status, err = strconv.Atoi(string(line[len(r.end) : len(line)-1])); err != nil {
		return err
	}
	r.ended = true
	r.release()
	r.stream.advance()
	return nil
}

func (r *reply) fail() error {
	r.stream.Close()
	return r.cause()
}

// complaint is the error output of a reply that has ended. Success is not worth waiting for it.
func (r *reply) complaint(ctx context.Context) (string, error) {
	if r.status == 0 {
		return "", nil
	}
	select {
	case text := <-r.stderr:
		return ssh.WithoutDebug(text), nil
	case <-ctx.Done():
		return "", ctx.Err()
	case <-r.stream.Exited:
		if len(r.stderr) > 0 {
			return ssh.WithoutDebug(<-r.stderr), nil
		}
		return "", link.ErrLost
	}
}

// Close gives up on the rest of the reply.
func (r *reply) Close() error {
	if !r.ended {
		r.release()
		go r.discard(grace)
	}
	return nil
}

// discard drops the reply when its turn comes, and ends the stream if that takes longer than patience.
func (r *reply) discard(patience time.Duration) {
	select {
	case <-r.turn:
	case <-r.stream.Closed:
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	r.bind(ctx, func() {})
	_, _ = io.Copy(io.Discard, r)
}

// result is a whole reply.
type result struct {
	output []byte
	sep    []byte
	status int
	stderr string
}

// maxReply bounds what a host can make us hold for one request.
const maxReply = 96 << 20

var errGarbled = errors.New("the host's reply is garbled; it needs a POSIX sh with coreutils or BusyBox")

// ask sends a request and reads all of its reply.
func (h *Host) ask(ctx context.Context, op string, args ...string) (result, error) {
	r, err := h.send(ctx, op, args...)
	if err != nil {
		return result{}, err
	}
	var text io.ReadCloser = r
	if op == opPacked {
		if text, err = unpack(ctx, r, maxReply, func(err error) error { return err }); err != nil {
			return result{}, err
		}
	}
	defer text.Close()
	output, err := h.dialer.Crowd.ReadAll(io.LimitReader(text, maxReply))
	if err != nil {
		return result{}, err
	}
	if !r.ended {
		return result{}, errors.New("the host's reply is larger than 96 MiB")
	}
	stderr, err := r.complaint(ctx)
	return result{output, []byte(r.sep), r.status, stderr}, err
}
