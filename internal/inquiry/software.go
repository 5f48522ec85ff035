package inquiry

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/diagnose"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs"
)

func (q *inquiry) bindSoftware() {
	f, h := q.facts, q.host
	f.Configuration = fact(q, "certificates and ports named under /etc", h.Configuration)
	f.PackageDamage = fact(q, "unfinished upgrades", func(ctx context.Context) (linux.PackageDamage, error) { return collect.LikelyDamage(ctx, h) })
	f.PackageRuns = single(q, "package logs", func(ctx context.Context, since time.Time) ([]linux.Event, error) {
		return collect.PackageEvents(ctx, h, logs.Window{Since: since, Until: f.Now})
	})
	f.DeletedCode = batch(q, "loaded libraries", func(ctx context.Context, pids []int) (map[int][]string, error) {
		code, err := collect.DeletedCode(ctx, h, pids...)
		return withBlanks(code, pids, err)
	})
	f.LastBoot = single(q, "the previous boot's log", q.lastBoot)

	var activity atomic.Pointer[diagnose.Activity]
	clock := needs(f.Activity, &activity, single(q, "the clock", func(ctx context.Context, _ struct{}) (linux.Clock, error) {
		return collect.ClockOf(ctx, h, activity.Load().Processes), nil
	}))
	f.Clock = func() (linux.Clock, bool) { return clock(struct{}{}) }
}

func (q *inquiry) lastBoot(ctx context.Context, match string) ([]diagnose.Line, error) {
	query := host.JournalQuery{Boot: "-1", Limit: 40}
	if match != "" {
		query.Matches = []string{match}
	}
	lines, err := q.journalLines(ctx, query)
	// journalctl fails if it holds no earlier boot. Were it broken, the other queries would say so.
	if _, exited := errors.AsType[*host.ExitError](err); exited {
		err = nil
	}
	return lines, err
}
