package guard

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/redact"
)

// Run implements host.Host.
func (h *Host) Run(ctx context.Context, cmd host.Command) ([]byte, error) {
	if cmd.Output() == host.Unscreened {
		return nil, errors.New("only the guard may read what this program prints")
	}
	return h.output(ctx, cmd)
}

func (h *Host) output(ctx context.Context, cmd host.Command) ([]byte, error) {
	stream, err := h.start(ctx, cmd)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	out, err := io.ReadAll(io.LimitReader(stream, host.MaxOutput+1))
	if len(out) > host.MaxOutput {
		return nil, fmt.Errorf("what %s printed is %w", cmd.Program(), host.ErrTooLarge)
	}
	if exit, ok := errors.AsType[*host.ExitError](err); ok {
		exit.Stderr = redact.String(exit.Stderr)
	} else if err != nil {
		return nil, late(err, cmd.Program())
	}
	if cmd.Output() == host.Text {
		out = []byte(redact.String(string(out)))
	}
	return out, err
}

func (h *Host) start(ctx context.Context, cmd host.Command) (io.ReadCloser, error) {
	if cmd.Output() == host.Text {
		if err := h.judged(h.rules().MayShowText()); err != nil {
			return nil, err
		}
	}
	h.use(cmd.Source())
	h.note(&h.trail.Programs, cmd.String())
	stream, err := h.system.Start(ctx, cmd)
	return stream, late(err, cmd.Program())
}
