package collect

import (
	"context"
	"sync"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs"
)

// PackageEvents is the part of Events that the package managers' logs give.
func PackageEvents(ctx context.Context, h host.Host, w logs.Window) ([]linux.Event, error) {
	self, err := h.Self(ctx)
	if err != nil {
		return nil, err
	}
	c := &chronicle{h: h, self: self, window: w, now: self.Now()}
	c.varLog = sync.OnceValue(func() [][]string { return c.listVarLog(ctx) })
	return c.packages(ctx), ctx.Err()
}
