//go:build !linux || !(amd64 || arm64)

package sandbox

import (
	"context"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/status"
)

// Run fails: there is no list of system calls for this machine.
func Run(context.Context, host.Script, host.View) (host.ScriptRun, error) {
	return host.ScriptRun{}, status.Errorf(status.Unavailable, "the script was not run: the sandbox needs Linux on amd64 or arm64")
}

func supervise() int { return 1 }
