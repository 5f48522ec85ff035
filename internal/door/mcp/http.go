package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/time/rate"

	"github.com/auscult/auscult/internal/engine"
)

// HTTPDoor is the door in the records of calls over HTTP.
const HTTPDoor = "http"

const (
	// SessionTimeout ends the idle session of a client of an older revision.
	SessionTimeout = 30 * time.Minute
	firstStateless = "2026-07-28"
)

// Endpoint is Streamable HTTP for one caller, whose sessions no other endpoint knows. Login, Host and
// Origin are for its user to check.
type Endpoint struct {
	engine              *engine.Engine
	server              *sdk.Server
	stateless, stateful http.Handler
	// overflowed hears of each request that was turned away before it reached the engine.
	overflowed      func(why error)
	requests, calls atomic.Int64
	exchanges       exchanges
	// closing holds the sessions that are being closed.
	closing sync.Map

	pacing sync.Mutex
	rate   *rate.Limiter
}

// NewEndpoint serves an engine until life ends, which cancels its calls.
func NewEndpoint(life context.Context, e *engine.Engine, o Options, overflowed func(why error)) *Endpoint {
	o.door = HTTPDoor
	h := &Endpoint{engine: e, server: NewServer(life, e, o), overflowed: overflowed}
	handler := func(options sdk.StreamableHTTPOptions) http.Handler {
		// The SDK's own check of Host would refuse a reverse proxy on this machine.
		options.Logger, options.DisableLocalhostProtection = o.Log, true
		return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return h.server }, &options)
	}
	h.stateless = handler(sdk.StreamableHTTPOptions{Stateless: true, PropagateRequestCancellation: true})
	h.stateful = handler(sdk.StreamableHTTPOptions{SessionTimeout: SessionTimeout})
	h.server.AddReceivingMiddleware(h.exchanges.follow, h.bound)
	return h
}

// Close ends all sessions. An answer that is still to be written is lost.
func (h *Endpoint) Close() { h.keepSessions(0) }

// IsStanding reports whether a request only waits for notices, so that nothing is lost by ending it.
func IsStanding(r *http.Request) bool {
	return r.Method == http.MethodGet || r.Header.Get("Mcp-Method") == "subscriptions/listen"
}

func (h *Endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer h.requests.Add(-1)
	if err := h.room(h.requests.Add(1)); err != nil {
		w.Header().Set("Retry-After", "1")
		Fail(w, http.StatusTooManyRequests, err.Error())
		return
	}
	var calls []string
	if r.Method == http.MethodPost {
		body, code, why := h.readBody(w, r)
		if why == nil {
			calls, why = toolsCalled(body)
		}
		if why != nil {
			// The rest of the body is not worth reading.
			w.Header().Set("Connection", "close")
			h.record(r, "", why)
			Fail(w, cmp.Or(code, http.StatusBadRequest), why.Error())
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	w.Header().Set("X-Accel-Buffering", "no") // or nginx would hold progress back
	end := h.exchanges.begin(r.Context(), r.Header, calls)
	if r.Header.Get("Mcp-Protocol-Version") >= firstStateless {
		h.stateless.ServeHTTP(w, r)
	} else {
		h.stateful.ServeHTTP(w, r)
	}
	if unseen := end(); r.Context().Err() == nil { // or else a session's call may still be on its way to the engine
		for _, name := range unseen {
			h.record(r, name, errUnseen)
		}
	}
}

// record has the engine refuse what never became a call.
func (h *Endpoint) record(r *http.Request, tool string, why error) {
	if h.pace() == nil {
		h.engine.Call(r.Context(), engine.Request{Caller: engine.Caller{Door: HTTPDoor}, Tool: tool, Malformed: why})
	}
}

func (h *Endpoint) readBody(w http.ResponseWriter, r *http.Request) (body []byte, code int, err error) {
	limit := int64(h.engine.Policy().Limits.RequestKiB) << 10
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return nil, http.StatusUnsupportedMediaType, errors.New("the Content-Type must be application/json")
	}
	if r.ContentLength <= limit {
		body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	}
	switch {
	case r.ContentLength > limit, errors.As(err, new(*http.MaxBytesError)):
		return nil, http.StatusRequestEntityTooLarge, fmt.Errorf("the request is larger than %d KiB", limit>>10)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, http.StatusRequestTimeout, errors.New("the request took too long to arrive")
	case err != nil:
		return nil, http.StatusBadRequest, errors.New("the request was cut short")
	}
	return bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff"))), 0, nil
}

// toolsCalled names the tool of each call in a body. What has the wrong shape is for the SDK to refuse.
func toolsCalled(body []byte) (names []string, err error) {
	var batch [mostInBatch + 1]*struct {
		Method string `json:"method"`
		Params struct {
			Name string `json:"name"`
		} `json:"params"`
	}
	if bytes.HasPrefix(body, []byte("[")) {
		err = json.Unmarshal(body, &batch)
	} else {
		err = json.Unmarshal(body, &batch[0])
	}
	switch {
	case errors.As(err, new(*json.SyntaxError)):
		return nil, errors.New("the request is not valid JSON")
	case batch[mostInBatch] != nil:
		return nil, fmt.Errorf("the batch has more than %d messages; split it", mostInBatch)
	}
	for _, message := range batch {
		if message != nil && message.Method == "tools/call" {
			names = append(names, message.Params.Name)
		}
	}
	return names, nil
}

// Fail refuses a request with a JSON-RPC error, which clients show to their users.
func Fail(w http.ResponseWriter, status int, why string) {
	code := int64(jsonrpc.CodeInvalidRequest)
	switch {
	case status == http.StatusBadRequest:
		code = jsonrpc.CodeParseError
	case status >= http.StatusInternalServerError:
		code = jsonrpc.CodeInternalError
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(failure{"2.0", json.RawMessage("null"), &jsonrpc.Error{Code: code, Message: why}}) // the client may have gone
}
