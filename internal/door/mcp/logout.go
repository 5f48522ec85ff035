package mcp

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// ErrLoggedOut cancels a request's calls in every revision, when it is the cause that ends its context.
// In the older ones, a client that merely hangs up cancels nothing.
var ErrLoggedOut = errors.New("the login has ended")

// requestHeader leads from a session's call back to its request: the SDK passes on the headers, but not the context.
const requestHeader = "Auscult-Request"

// logins holds the context of each open request of a session.
type logins struct{ open sync.Map }

func (l *logins) track(r *http.Request) (done func()) {
	id := rand.Text()
	r.Header.Set(requestHeader, id)
	l.open.Store(id, r.Context())
	return func() { l.open.Delete(id) }
}

func (l *logins) follow(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		var found any
		if extra := req.GetExtra(); extra != nil {
			found, _ = l.open.Load(extra.Header.Get(requestHeader))
		}
		request, ok := found.(context.Context)
		if !ok {
			return next(ctx, method, req)
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(request, func() {
			if errors.Is(context.Cause(request), ErrLoggedOut) {
				cancel()
			}
		})()
		return next(ctx, method, req)
	}
}
