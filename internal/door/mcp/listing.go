package mcp

import (
	"context"
	"slices"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/policy"
)

// listing keeps the server's tools and prompts those of the policy in force. The SDK tells clients of each change.
type listing struct {
	engine *engine.Engine
	server *sdk.Server
	handle sdk.ToolHandler

	mu     sync.Mutex
	policy *policy.Policy
	names  []string
}

// refresh returns the names of the tools that are listed now.
func (l *listing) refresh() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	p := l.engine.Policy()
	if p == l.policy {
		return l.names
	}
	var names []string
	for _, t := range p.Tools() {
		names = append(names, t.Name)
		l.server.AddTool(describe(t, p), l.handle)
	}
	l.server.RemoveTools(slices.DeleteFunc(slices.Clone(l.names), func(name string) bool { return slices.Contains(names, name) })...)
	offerPrompts(l.server, p, names)
	l.policy, l.names = p, names
	return names
}

// takeGrants may use a reading that another caller's engine has just made.
func (l *listing) takeGrants(ctx context.Context) {
	_ = l.engine.TakeGrants(ctx, 100*time.Millisecond) // a call that needs one says why there are none
}

// follow notices a change while the client is silent.
func (l *listing) follow(ctx context.Context) {
	for ticks := time.Tick(2 * time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			l.takeGrants(ctx)
			l.refresh()
		}
	}
}
