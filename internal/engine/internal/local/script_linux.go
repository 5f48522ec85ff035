package local

import (
	"context"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/sandbox"
)

// scriptsAtOnce keeps the caps of one script from being multiplied by the calls that may run together.
const scriptsAtOnce = 4

// RunScript implements host.Sandboxing.
func (s *system) RunScript(ctx context.Context, script host.Script, view host.View) (host.ScriptRun, error) {
	select {
	case s.scripts <- struct{}{}:
		defer func() { <-s.scripts }()
		return sandbox.Run(ctx, script, view)
	case <-ctx.Done():
		return host.ScriptRun{}, ctx.Err()
	}
}
