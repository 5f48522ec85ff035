package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/door/mcp"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/review"
)

// Caller is one identity's engine, with its connections, sessions and rate limit.
type Caller struct {
	Identity policy.Identity
	Engine   *engine.Engine

	server   *Server
	endpoint func() *mcp.Endpoint
	end      context.CancelFunc
	// These belong to the lock of callers.
	users int
	used  time.Time
}

// callers holds those who called lately.
type callers struct {
	mu      sync.Mutex
	known   map[string]*Caller
	closed  bool
	closing sync.WaitGroup
}

// Roles are those that an identity has now.
func (s *Server) Roles(id policy.Identity) policy.Roles { return policy.RolesOf(s.Config(), id) }

// Caller gives an identity's engine, which stays open until Release. An identity without a role gets a *policy.Refusal.
func (s *Server) Caller(id policy.Identity) (*Caller, error) {
	v := s.settings.Load()
	if err := policy.RolesOf(v.config, id).Admit(); err != nil {
		return nil, err
	}
	id = id.Essence(v.config)
	key := fmt.Sprintf("%q", id)
	cs := &s.callers
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c := cs.known[key]
	if c == nil {
		if err := cs.makeRoom(v.Callers); err != nil {
			return nil, err
		}
		e, err := engine.New(s.engineOptions(&id))
		if err != nil {
			return nil, err
		}
		c = s.newCaller(id, e)
		cs.known[key] = c
	}
	c.users++
	return c, nil
}

// Release ends one use of a caller.
func (c *Caller) Release() {
	c.server.callers.mu.Lock()
	defer c.server.callers.mu.Unlock()
	c.users, c.used = c.users-1, time.Now()
}

func (s *Server) newCaller(id policy.Identity, e *engine.Engine) *Caller {
	life, end := context.WithCancel(s.life)
	return &Caller{Identity: id, Engine: e, server: s, end: end, endpoint: sync.OnceValue(func() *mcp.Endpoint {
		o := mcp.Options{Version: s.options.Version, Structured: s.Config().MCP.StructuredContent}
		if s.options.Log.Enabled(life, slog.LevelDebug) { // the SDK tells of every request
			o.Log = s.options.Log
		}
		return mcp.NewEndpoint(life, e, o, func(why error) { s.turnAway(failure{kind: flood, door: mcp.HTTPDoor, user: id.User, why: why}) })
	})}
}

// engineOptions makes every engine of the server. With no identity, it is the server's own.
func (s *Server) engineOptions(id *policy.Identity) engine.Options {
	o, seen := s.options, s.Config()
	return engine.Options{
		Version: o.Version, Tools: o.Tools, StateDir: o.StateDir, SSHConfig: o.SSHConfig, Log: o.Log, Connect: o.Connect,
		Config: seen, Flags: policy.Flags{NoLocal: true, Identity: id},
		Recorder: recorder{s}, Connections: &s.connections, Store: s.db, Grants: s.grants,
		Reviewer: review.Under(s.Config), ApprovalURL: func(id change.ID) string { return s.URL() + "/approvals/" + string(id) },
		Reload: func() (changed *config.Config, _ error) {
			if now := s.Config(); now != seen {
				seen, changed = now, now
			}
			return changed, nil
		},
	}
}

func (cs *callers) makeRoom(most int) error {
	if cs.closed {
		return errors.New("the server is shutting down")
	}
	if cs.known == nil {
		cs.known = map[string]*Caller{}
	}
	for len(cs.known) >= most {
		idlest := ""
		for key, c := range cs.known {
			if c.users == 0 && (idlest == "" || c.used.Before(cs.known[idlest].used)) {
				idlest = key
			}
		}
		if idlest == "" {
			return fmt.Errorf("%d callers are busy; raise [server] callers", len(cs.known))
		}
		cs.drop(idlest)
	}
	return nil
}

// expire drops those that have been idle since a time.
func (cs *callers) expire(since time.Time) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for key, c := range cs.known {
		if c.users == 0 && c.used.Before(since) {
			cs.drop(key)
		}
	}
}

func (cs *callers) drop(key string) {
	c := cs.known[key]
	delete(cs.known, key)
	c.end()
	cs.closing.Go(func() {
		c.endpoint().Close()
		_ = c.Engine.Close() // its logins are killed even so
	})
}

func (cs *callers) count() int {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return len(cs.known)
}

func (cs *callers) close() {
	cs.mu.Lock()
	cs.closed = true
	for key := range cs.known {
		cs.drop(key)
	}
	cs.mu.Unlock()
	cs.closing.Wait()
}
