package local

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/auscult/auscult/internal/host"
)

func (s *system) Get(ctx context.Context, socket host.Socket, requests ...host.Request) ([]host.Response, error) {
	const atOnce = 4
	responses, errs := make([]host.Response, len(requests)), make([]error, atOnce)
	var wg sync.WaitGroup
	for worker := range min(atOnce, len(requests)) {
		wg.Go(func() {
			for i := worker; i < len(requests) && errs[worker] == nil; i += atOnce {
				responses[i], errs[worker] = get(ctx, socket, requests[i])
			}
		})
	}
	wg.Wait()
	return responses, cmp.Or(ctx.Err(), cmp.Or(errs...))
}

func get(ctx context.Context, socket host.Socket, request host.Request) (host.Response, error) {
	network, address := socket.Dial()
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	switch {
	case errors.Is(err, unix.ECONNREFUSED), errors.Is(err, fs.ErrNotExist):
		return host.Response{}, host.ErrNoListener
	case err != nil:
		return host.Response{}, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if _, err := io.WriteString(conn, "GET "+request.Path()+" HTTP/1.0\r\nHost: localhost\r\n\r\n"); err != nil {
		return host.Response{}, err
	}
	raw, err := io.ReadAll(io.LimitReader(conn, host.MaxOutput+1))
	if err != nil {
		return host.Response{}, err
	}
	return host.ParseResponse(raw)
}
