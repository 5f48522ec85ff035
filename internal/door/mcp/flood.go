package mcp

import (
	"context"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/time/rate"
)

const (
	mostSessions = 256
	// mostWaiting is how many of a caller's requests may be open, beyond the calls that run at once.
	mostWaiting = 256
	// mostInBatch bounds the answers that one request makes us hold.
	mostInBatch = 64
)

func (h *Endpoint) room(open int64) error {
	if most := h.engine.Policy().Limits.CallsAtOnce + mostWaiting; open > int64(most) {
		return h.turnAway(fmt.Errorf("this caller has more than %d requests open; wait for some to end", most))
	}
	return nil
}

// pace lets the engine see twice the calls that it allows. It records each one that it refuses, so a client
// that is stuck in a loop could otherwise fill the audit log, which stops every caller.
func (h *Endpoint) pace() error {
	limits := h.engine.Policy().Limits
	h.pacing.Lock()
	if perSecond, burst := 2*rate.Limit(limits.CallsPerMinute)/60, 2*limits.Burst; h.rate == nil || h.rate.Limit() != perSecond || h.rate.Burst() != burst {
		h.rate = rate.NewLimiter(perSecond, burst)
	}
	allowed := h.rate.Allow()
	h.pacing.Unlock()
	if !allowed {
		return h.turnAway(fmt.Errorf("far more than %d calls a minute; wait a moment, or the operator can raise [limits] calls_per_minute", limits.CallsPerMinute))
	}
	return nil
}

func (h *Endpoint) turnAway(why error) error {
	h.overflowed(why)
	return why
}

// bound counts calls apart from requests: one request can hold a batch, and a session's call outlives its request.
func (h *Endpoint) bound(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		switch method {
		case "initialize":
			h.keepSessions(mostSessions)
		case "tools/call":
			defer h.calls.Add(-1)
			err := h.room(h.calls.Add(1))
			if err == nil {
				err = h.pace()
			}
			if err != nil {
				return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "denied: " + err.Error()}
			}
		}
		return next(ctx, method, req)
	}
}

// keepSessions closes the oldest beyond a number. Clients seldom close their own, and one that finds its session gone opens another.
func (h *Endpoint) keepSessions(most int) {
	sessions := slices.DeleteFunc(slices.Collect(h.server.Sessions()), func(s *sdk.ServerSession) bool { return s.ID() == "" })
	for _, s := range sessions[:max(len(sessions)-most, 0)] {
		// Each apart, since closing waits for the session's calls.
		if _, begun := h.closing.LoadOrStore(s, true); !begun {
			go func() {
				defer h.closing.Delete(s)
				_ = s.Close() // its client learns of it from the next request
			}()
		}
	}
}
