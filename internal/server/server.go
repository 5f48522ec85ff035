// Package server is auscult-server: it checks who calls, and gives each caller an engine of its own, under
// the configuration narrowed by that caller's roles. All engines share one audit log, one database and one
// bounded set of connections.
package server

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/auscult/auscult/internal/approval"
	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/door/chat"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/grant"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/login"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/ssh/ca"
	"github.com/auscult/auscult/internal/store"
	"github.com/auscult/auscult/internal/store/postgres"
	"github.com/auscult/auscult/internal/tool"
)

// Options is all that a server is made of.
type Options struct {
	Version string
	Tools   []*tool.Tool
	// ConfigFile is the file that was named, if any.
	ConfigFile string
	// Flags are settings from the command line, which win over the file's.
	Flags     config.Server
	SSHConfig string
	StateDir  string
	Log       *slog.Logger
	// Connect replaces the real hosts, as with a recording.
	Connect func(*policy.Target) (host.System, error)
}

// Server is one auscult-server.
type Server struct {
	options Options
	db      *store.DB
	audit   *audit.Log
	tokens  *login.Tokens
	chats   *chat.Book
	// own is the engine that records what the server and its administrators do. It calls no tool.
	own         *engine.Engine
	connections engine.Connections
	grants      *grant.Book
	callers     callers
	failures    failures
	metrics     *metrics
	readiness   readiness
	mux         *http.ServeMux

	reloading sync.Mutex
	settings  atomic.Pointer[settings]

	// draining ends when shutdown begins, and life when the calls under way have had their time.
	draining, life context.Context
	drain, end     context.CancelFunc
}

// New reads the configuration. It opens no database and no port.
func New(o Options) (*Server, error) {
	if o.Log == nil {
		o.Log = slog.New(slog.DiscardHandler)
	}
	s := &Server{options: o, mux: http.NewServeMux(), failures: newFailures()}
	c, err := config.Load(o.ConfigFile)
	if err != nil {
		return nil, err
	}
	s.connections.Sign = ca.Sign
	first := s.settle(c)
	s.settings.Store(first)
	if s.db = store.SQLite(o.StateDir); first.Database != "" {
		if s.db, err = postgres.Open(first.Database); err != nil {
			return nil, err
		}
	}
	s.audit, s.tokens, s.metrics = audit.OpenIn(s.db, o.StateDir), login.OpenTokens(s.db), newMetrics(s)
	s.grants = grant.Open(s.db, approval.LocalList)
	s.chats = chat.Open(s.db, func() int { return s.Config().Chat.WithDefaults().MaxDays })
	own := s.engineOptions(nil)
	own.Recorder = s.audit
	if s.own, err = engine.New(own); err != nil {
		return nil, err
	}
	s.readiness.complain.Interval = 10 * time.Second
	s.life, s.end = context.WithCancel(context.Background())
	s.draining, s.drain = context.WithCancel(s.life)
	s.routes()
	return s, nil
}

// Close cancels all calls, waits for their records, and ends all work on every host.
func (s *Server) Close() error {
	s.end()
	s.callers.close()
	s.flushFailures()
	return errors.Join(s.own.Close(), s.db.Close())
}

// Handle mounts a handler, on a pattern of http.ServeMux, behind the checks of Host and Origin. Login is its own business.
func (s *Server) Handle(pattern string, h http.Handler) { s.mux.Handle(pattern, s.guard(h, false)) }

// Draining ends when the server begins to shut down. A stream that could last for ever must end with it.
func (s *Server) Draining() context.Context { return s.draining }

// Options are those that the server was made with.
func (s *Server) Options() Options { return s.options }

// DB is the database of all topics.
func (s *Server) DB() *store.DB { return s.db }

// Conversations are those of the console's chat.
func (s *Server) Conversations() *chat.Book { return s.chats }

// Own is the engine that no role narrows, for an administrator at the command line.
func (s *Server) Own() *engine.Engine { return s.own }

// Act records what a person does, and runs it only once that is recorded.
func (s *Server) Act(ctx context.Context, a engine.Action, do func() (summary string, err error)) error {
	return s.own.Act(ctx, a, do)
}
