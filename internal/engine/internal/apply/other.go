//go:build !linux

package apply

import (
	"context"

	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/wire"
)

// Take fails: only Linux hosts are changed.
func (Site) Take(context.Context, wire.Step, change.Request) (change.Report, error) {
	return change.Report{}, status.Errorf(status.Unavailable, "this machine is not Linux; name a gated host")
}
