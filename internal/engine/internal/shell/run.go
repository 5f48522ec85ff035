package shell

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/auscult/auscult/internal/host"
)

// Start implements host.System.
func (h *Host) Start(ctx context.Context, cmd host.Command) (io.ReadCloser, error) {
	send, op, args := h.send, "run", append([]string{cmd.Program()}, cmd.Args()...)
	if cmd.Sends() {
		send = h.sendOnce
	}
	if cmd.Bulky() {
		op, args = packed(op, args)
	}
	r, err := send(ctx, op, args...)
	if err != nil {
		return nil, err
	}
	explain := sync.OnceValue(func() error {
		stderr, err := r.complaint(ctx)
		switch {
		case err != nil:
			return err
		case r.status == 0:
			return io.EOF
		case r.status == exitMissing && stderr == "":
			return cmd.Missing()
		}
		return &host.ExitError{Program: cmd.Program(), Status: r.status, Stderr: stderr[:min(len(stderr), host.MaxStderr)]}
	})
	if !cmd.Bulky() {
		return process{r, explain}, nil
	}
	return unpack(ctx, r, host.MaxOutput, func(err error) error {
		if r.ended && r.status != 0 {
			return explain()
		}
		return err
	})
}

type process struct {
	*reply
	explain func() error
}

func (p process) Read(b []byte) (int, error) {
	n, err := p.reply.Read(b)
	if errors.Is(err, io.EOF) {
		err = p.explain()
	}
	return n, err
}
