package inquiry

import (
	"context"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/diagnose"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/status"
)

func (q *inquiry) bindNetwork() {
	f, h := q.facts, q.host
	f.Network = fact(q, "network links", func(ctx context.Context) (n diagnose.Network, err error) {
		n.Links, n.Bonds, err = collect.Links(ctx, h)
		return n, err
	})
	f.Routes = fact(q, "routes", func(ctx context.Context) ([]linux.Route, error) { return collect.Routes(ctx, h) })
	f.Resolver = fact(q, "name resolution", func(ctx context.Context) (linux.Resolver, error) { return collect.Resolver(ctx, h) })
	f.NetCounters = fact(q, "network counters", func(ctx context.Context) (linux.NetCounters, error) { return collect.NetCounters(ctx, h) })
	f.UnixSockets = fact(q, "sockets", func(ctx context.Context) ([]linux.Socket, error) { return collect.Sockets(ctx, h, "unix") })
	f.Backlogs = fact(q, "backlogs of listeners", func(ctx context.Context) (map[int64]int64, error) { return collect.Backlogs(ctx, h) })
	f.Firewall = fact(q, "firewall rules", func(ctx context.Context) (linux.Firewall, error) {
		firewall, err := collect.Firewall(ctx, h)
		// With neither nft nor iptables installed there are hardly rules. Only a question about a port makes that a gap.
		if status.Of(err) == status.Unavailable && f.Port == 0 {
			err = nil
		}
		return firewall, err
	})
}
