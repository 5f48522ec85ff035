package mcp

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"slices"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// ErrLoggedOut cancels a request's calls in every revision, when it is the cause that ends its context.
// In the older ones, a client that merely hangs up cancels nothing.
var ErrLoggedOut = errors.New("the login has ended")

// requestHeader leads from a call back to its request: the SDK passes on the headers, but not the context.
const requestHeader = "Auscult-Request"

// errUnseen is the record of a call that the SDK refused by itself.
var errUnseen = errors.New("the call broke the rules of MCP, or its session had ended")

// exchange is one open request: an HTTP one, or a line.
type exchange struct {
	ctx context.Context

	mu sync.Mutex
	// calls names the tools in its body that the SDK has not handed to us.
	calls []string
}

func (x *exchange) saw(tool string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if i := slices.Index(x.calls, tool); i >= 0 {
		x.calls = slices.Delete(x.calls, i, i+1)
	}
}

// exchanges holds those of one caller.
type exchanges struct{ open sync.Map }

// begin marks a request. Ending it gives the tools whose calls never reached us.
func (xs *exchanges) begin(ctx context.Context, header http.Header, calls []string) (end func() (unseen []string)) {
	id, x := rand.Text(), &exchange{ctx: ctx, calls: calls}
	header.Set(requestHeader, id)
	xs.open.Store(id, x)
	return func() []string {
		xs.open.Delete(id)
		x.mu.Lock()
		defer x.mu.Unlock()
		return slices.Clone(x.calls)
	}
}

func (xs *exchanges) follow(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		var found any
		if extra := req.GetExtra(); extra != nil {
			found, _ = xs.open.Load(extra.Header.Get(requestHeader))
		}
		x, ok := found.(*exchange)
		if !ok {
			return next(ctx, method, req)
		}
		if call, ok := req.(*sdk.CallToolRequest); ok {
			x.saw(call.Params.Name)
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(x.ctx, func() {
			if errors.Is(context.Cause(x.ctx), ErrLoggedOut) {
				cancel()
			}
		})()
		return next(ctx, method, req)
	}
}
