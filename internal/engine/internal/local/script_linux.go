package local

import (
	"context"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/sandbox"
)

// RunScript implements host.Sandboxing.
func (s *system) RunScript(ctx context.Context, script host.Script, view host.View) (host.ScriptRun, error) {
	return sandbox.Run(ctx, script, view)
}
