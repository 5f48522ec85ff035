package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/auscult/auscult/internal/door/mcp"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/ssh/ca"
)

// How long a client may take to send its headers, and its whole request.
const (
	headerTimeout  = 5 * time.Second
	requestTimeout = 15 * time.Second
)

// Listen opens the port, the database and the audit log. It refuses an address that would take tokens in the clear.
func (s *Server) Listen(ctx context.Context) (net.Listener, error) {
	v, err := s.validate(s.Config())
	if err != nil {
		return nil, err
	}
	if err := s.tokens.Ready(ctx); err != nil {
		return nil, err
	}
	if err := ca.Check(ctx, v.SSH); err != nil { // not on a reload, which must be able to revoke while an agent is down
		return nil, err
	}
	s.audit.Warm()
	if err := s.own.NoteConfig(ctx, engine.Caller{Door: ownDoor}); err != nil {
		return nil, err
	}
	l, err := new(net.ListenConfig).Listen(ctx, "tcp", v.Listen)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	// The port may have been left to the kernel, and the default audience holds it.
	v = s.settle(v.config)
	_, v.port, _ = net.SplitHostPort(l.Addr().String())
	if err := v.prepare(s.settings.Load()); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	s.settings.Store(v)
	s.connections.Limit(v.Connections)
	return l, nil
}

// Serve answers until ctx ends. It then takes no new request, and gives those under way their time.
func (s *Server) Serve(ctx context.Context, l net.Listener) error {
	web := &http.Server{
		Handler: s, ReadHeaderTimeout: headerTimeout, ReadTimeout: requestTimeout, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(s.options.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() {
		if s.settings.Load().certificate == nil {
			failed <- web.Serve(l)
			return
		}
		web.TLSConfig = &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return s.settings.Load().certificate, nil }}
		failed <- web.ServeTLS(l, "", "")
	}()
	s.options.Log.Info("listening", "address", l.Addr().String(), "mcp", s.URL()+mcpPath, "database", s.db.Name(),
		"hosts", len(s.Config().Hosts), "version", s.options.Version)
	for ticks := time.Tick(time.Minute); ; {
		select {
		case err := <-failed:
			return err
		case <-ctx.Done():
			return s.shutDown(web)
		case now := <-ticks:
			s.tidy(now)
		}
	}
}

func (s *Server) tidy(now time.Time) {
	s.flushFailures()
	s.callers.expire(now.Add(-mcp.SessionTimeout))
	if err := s.chats.Expire(s.life); err != nil {
		s.options.Log.Error("expired conversations could not be deleted", "error", err)
	}
}

func (s *Server) shutDown(web *http.Server) error {
	const toAnswer = 2 * time.Second // for the calls that had to be cancelled
	patience := s.settings.Load().Drain.Value()
	s.options.Log.Info("draining", "for", patience.String())
	s.drain()
	defer time.AfterFunc(patience, s.end).Stop()
	ctx, cancel := context.WithTimeout(context.Background(), patience+toAnswer)
	defer cancel()
	if web.Shutdown(ctx) != nil {
		return web.Close()
	}
	return nil
}
