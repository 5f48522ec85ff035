package server

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/status"
)

// failureKind is why a request reached no engine. It stands in a record's tool.
type failureKind string

const (
	badLogin failureKind = "login"
	flood    failureKind = "flood"
)

type failure struct {
	kind             failureKind
	door, user, from string
	why              error
}

// failures paces the records of each kind. Anyone can cause a failed login, and a full audit log stops all calls.
type failures map[failureKind]*pace

type pace struct {
	*rate.Limiter
	skipped atomic.Int64
}

func newFailures() failures {
	const burst = 30
	return failures{
		badLogin: {Limiter: rate.NewLimiter(rate.Every(time.Minute), burst)},
		flood:    {Limiter: rate.NewLimiter(rate.Every(time.Minute), burst)},
	}
}

// LoginFailed records a refused login, or only counts it if there are many. The user may be empty.
func (s *Server) LoginFailed(r *http.Request, door, user string, why error) {
	s.turnAway(failure{badLogin, door, user, s.ClientAddress(r), why})
}

func (s *Server) turnAway(f failure) {
	s.metrics.turnedAway.WithLabelValues(string(f.kind)).Inc()
	if p := s.failures[f.kind]; !p.Allow() {
		p.skipped.Add(1)
		return
	}
	var args []audit.Arg
	if f.from != "" {
		args = []audit.Arg{{Name: "from", Value: f.from}}
	}
	s.recordFailure(f, args)
}

// flushFailures records how many had no record of their own.
func (s *Server) flushFailures() {
	for kind, p := range s.failures {
		if n := p.skipped.Swap(0); n > 0 {
			f := failure{kind: kind, door: ownDoor, why: fmt.Errorf("%d more requests were refused, too many to record each", n)}
			s.recordFailure(f, []audit.Arg{{Name: "count", Value: strconv.FormatInt(n, 10)}})
		}
	}
}

func (s *Server) recordFailure(f failure, args []audit.Arg) {
	attempt := audit.Record{
		Kind: audit.Attempt, Call: rand.Text()[:16], User: engine.Clean(f.user), Door: f.door, Tool: string(f.kind), Args: args,
		Decision: "deny", Rule: string(f.kind),
	}
	outcome := attempt
	outcome.Kind, outcome.Status, outcome.Excerpt = audit.Outcome, string(status.Denied), engine.Clean(f.why.Error())
	s.options.Log.Warn("refused", "kind", f.kind, "user", f.user, "from", f.from, "why", f.why)
	if _, err := s.audit.Append(context.Background(), attempt, outcome); err != nil {
		s.options.Log.Error("a refusal was not recorded", "error", err)
	}
}
