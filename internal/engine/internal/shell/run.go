package shell

import (
	"context"
	"errors"
	"io"

	"github.com/auscult/auscult/internal/host"
)

// Start implements host.System.
func (h *Host) Start(ctx context.Context, cmd host.Command) (io.ReadCloser, error) {
	send := h.send
	if cmd.Sends() {
		send = h.sendOnce
	}
	r, err := send(ctx, "run", append([]string{cmd.Program()}, cmd.Args()...)...)
	if err != nil {
		return nil, err
	}
	return &process{reply: r, explain: func() error {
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
	}}, nil
}

type process struct {
	*reply
	explain func() error
	outcome error
}

func (p *process) Read(b []byte) (int, error) {
	n, err := p.reply.Read(b)
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	if p.outcome == nil {
		p.outcome = p.explain()
	}
	return n, p.outcome
}
