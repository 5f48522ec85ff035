package shell

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"strings"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/status"
)

// Get implements host.System.
func (h *Host) Get(ctx context.Context, socket host.Socket, requests ...host.Request) ([]host.Response, error) {
	const exitNoListener, exitForbidden = 7, 126 // the first is curl's
	if len(requests) == 0 {
		return nil, nil
	}
	network, address := socket.Dial()
	args := []string{network, address}
	for _, r := range requests {
		args = append(args, r.Path())
	}
	reply, err := h.ask(ctx, "get", args...)
	switch {
	case err != nil:
		return nil, err
	case reply.status == exitMissing:
		return nil, status.Errorf(status.Unavailable, "over SSH, asking a container engine needs curl or the docker program; install curl")
	case reply.status == exitForbidden:
		return nil, pathError("connect", address, fs.ErrPermission)
	case reply.status == exitNoListener, strings.Contains(reply.stderr, "connection refused"):
		return nil, host.ErrNoListener
	case reply.status != 0:
		return nil, fmt.Errorf("the request failed: %w", errnoOf(reply.stderr))
	}
	parts := bytes.Split(reply.output, reply.sep)
	if len(parts) != len(requests)+1 {
		return nil, errGarbled
	}
	responses := make([]host.Response, len(requests))
	for i := range responses {
		if responses[i], err = host.ParseResponse(parts[i]); err != nil {
			return nil, err
		}
	}
	return responses, nil
}
