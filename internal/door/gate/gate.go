// Package gate is the door behind an OpenSSH forced command. Whoever holds the key gets tool calls under
// the host's own policy, redacted and recorded here, and nothing else.
package gate

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/render"
	"github.com/auscult/auscult/internal/tool"
	"github.com/auscult/auscult/internal/wire"
)

const (
	// maxIdle outlasts a client's own, and ends the process of one that has vanished.
	maxIdle = 15 * time.Minute
	// maxPending bounds the calls that queue here; beyond it, the connection ends.
	maxPending = 2048
)

// Refuse tells the client why the gate serves nothing.
func Refuse(out io.Writer, hello wire.Hello, why error) error {
	hello.Error = engine.Clean(why.Error())
	return errors.Join(why, greet(out, hello))
}

func greet(out io.Writer, hello wire.Hello) error {
	hello.Wire = wire.Version
	line, err := json.Marshal(hello)
	if err == nil {
		_, err = fmt.Fprintf(out, "%s%s\n", wire.Banner, line)
	}
	return err
}

// Serve answers requests until the input ends, which cancels those under way.
func Serve(ctx context.Context, e *engine.Engine, hello wire.Hello, in io.Reader, out io.Writer) error {
	if err := greet(out, hello); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	s := &server{engine: e, caller: hello.Caller, out: json.NewEncoder(out), stop: stop, running: map[uint64]context.CancelFunc{}}
	defer s.calls.Wait()
	defer stop(nil)
	lines := make(chan []byte)
	go func() { stop(s.read(ctx, in, lines)) }()
	for {
		select {
		case line := <-lines:
			s.handle(ctx, line)
		case <-time.After(maxIdle):
			return nil
		case <-ctx.Done():
			if err := context.Cause(ctx); !errors.Is(err, context.Canceled) {
				return err
			}
			return nil
		}
	}
}

type server struct {
	engine *engine.Engine
	caller string
	stop   context.CancelCauseFunc
	calls  sync.WaitGroup

	writing sync.Mutex
	out     *json.Encoder

	mu      sync.Mutex
	running map[uint64]context.CancelFunc
}

func (s *server) read(ctx context.Context, in io.Reader, lines chan<- []byte) error {
	scanner := bufio.NewScanner(in)
	scanner.Buffer(nil, s.engine.Policy().Limits.RequestKiB<<10)
	for scanner.Scan() {
		select {
		case lines <- append([]byte(nil), scanner.Bytes()...):
		case <-ctx.Done():
			return nil
		}
	}
	return scanner.Err()
}

func (s *server) handle(ctx context.Context, line []byte) {
	var req wire.Request
	call := engine.Request{Caller: engine.Caller{Door: "gate", User: s.caller}}
	if err := wire.Strict(line, &req); err != nil {
		call.Malformed = fmt.Errorf("not a request that this gate knows: %w", err)
		_ = json.Unmarshal(line, &req) // for its id, if it has one
	}
	call.Tool, call.Scope, call.Caller.Client, call.Style = req.Tool, &req.Scope, req.Scope.Client, render.Style{Person: req.Scope.Person}
	call.Step = req.Step
	for _, arg := range req.Args {
		call.Args = append(call.Args, tool.Field{Name: arg.Name, Value: string(arg.Value)})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	cancel, running := s.running[req.ID]
	switch {
	case req.Cancel && running:
		cancel()
	case req.Cancel:
	case running || len(s.running) >= maxPending:
		s.stop(errors.New("too many requests, or one id twice"))
	default:
		ctx, s.running[req.ID] = context.WithCancel(ctx)
		s.calls.Go(func() { s.answer(req.ID, s.engine.Call(ctx, call)) })
	}
}

func (s *server) answer(id uint64, reply engine.Reply) {
	r := reply.Results[0]
	response := wire.Response{ID: id, Result: wire.Result{Result: r}, Invalid: reply.Invalid, Resumable: r.Page != nil && r.Page.Resumable}
	response.Zone, response.Offset = time.Now().Zone()
	var err error
	if r.Data != nil {
		response.Result.Data, err = json.Marshal(r.Data)
	}
	if err == nil {
		s.writing.Lock()
		err = s.out.Encode(response)
		s.writing.Unlock()
	}
	if err != nil {
		s.stop(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running[id]()
	delete(s.running, id)
}
