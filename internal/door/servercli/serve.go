package servercli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/auscult/auscult/internal/door/web"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/server"
)

func (a *app) serve(ctx context.Context, s *server.Server, _ []string) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	l, err := s.Listen(ctx)
	if err != nil {
		return err
	}
	console, err := a.openConsole(ctx, s)
	if err != nil {
		return errors.Join(err, l.Close())
	}
	defer console.Close()
	log := s.Options().Log
	if len(s.Config().Hosts) == 0 {
		log.Warn("the inventory is empty; add a host in the console, or with auscult hosts add and then SIGHUP", "file", s.ConfigFile())
	}
	if tokens, err := s.Tokens(ctx); err == nil && len(tokens) == 0 && s.Provider() == nil {
		log.Warn("no MCP client can log in yet; run auscult-server token create --name NAME --role viewer")
	}
	go func() {
		for {
			select {
			case <-hangups:
				_ = s.Reload(ctx, engine.Caller{Door: "signal"}) // it logs its own failure
			case <-ctx.Done():
				return
			}
		}
	}()
	if err := notifyReady(); err != nil {
		log.Warn("systemd was not told that the server is ready", "error", err)
	}
	return s.Serve(ctx, l)
}

// openConsole prints the set-up link apart from the log, which is redacted and often shipped elsewhere.
func (a *app) openConsole(ctx context.Context, s *server.Server) (*web.Console, error) {
	console, err := web.Mount(s)
	if err != nil {
		return nil, err
	}
	link, err := console.SetupLink(ctx)
	if link != "" {
		_, err = fmt.Fprintf(a.Stdout, "Set up the console with this link, which works once, for an hour:\n%s\n", link)
	}
	return console, err
}

// notifyReady lets "systemctl start" wait for the port, and fail with the server.
func notifyReady() error {
	socket := os.Getenv("NOTIFY_SOCKET")
	if socket == "" {
		return nil
	}
	conn, err := net.Dial("unixgram", socket)
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = conn.Write([]byte("READY=1"))
	return err
}
