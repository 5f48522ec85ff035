package server

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"github.com/auscult/auscult/internal/audit"
)

var errSlowAudit = errors.New("the audit log is too slow")

// readiness remembers the last look at the database and the audit log, since anyone may ask for one.
type readiness struct {
	complain rate.Sometimes
	// room lets a look at the audit log outlast its askers: it waits for the writer, and may then remove old records.
	room singleflight.Group

	mu     sync.Mutex
	looked time.Time
	err    error
}

// serveReady leaves the identity provider out: all servers would lose it together, and local tokens work without it.
func (s *Server) serveReady(w http.ResponseWriter, _ *http.Request) {
	if s.draining.Err() != nil {
		http.Error(w, "shutting down", http.StatusServiceUnavailable)
		return
	}
	err := s.unready()
	if err == nil {
		_, _ = w.Write([]byte("ready\n"))
		return
	}
	s.readiness.complain.Do(func() { s.options.Log.Error("not ready", "error", err) })
	why := "the database does not answer"
	if errors.Is(err, audit.ErrFull) {
		why = "the audit log has reached its size limit"
	} else if errors.Is(err, errSlowAudit) {
		why = err.Error()
	}
	http.Error(w, why, http.StatusServiceUnavailable)
}

func (s *Server) unready() error {
	const maxAge, patience = 250 * time.Millisecond, 2 * time.Second
	r := &s.readiness
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.looked) > maxAge {
		ctx, cancel := context.WithTimeout(s.life, patience)
		defer cancel()
		if r.err = s.db.Ping(ctx); r.err == nil {
			select {
			case look := <-r.room.DoChan("", func() (any, error) { return nil, s.audit.Full(s.life) }):
				r.err = look.Err
			case <-ctx.Done():
				r.err = errSlowAudit
			}
		}
		r.looked = time.Now()
	}
	return r.err
}
