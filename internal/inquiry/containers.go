package inquiry

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/diagnose"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs/stamp"
)

func (q *inquiry) bindContainers() {
	const mostInspected, mostLines = 100, 40
	f, h := q.facts, q.host
	var listed atomic.Pointer[[]collect.Container]
	f.Containers = fact(q, "containers", func(ctx context.Context) (containers []diagnose.Container, _ error) {
		all, engines, err := collect.Containers(ctx, h)
		engines.MissedRunning(h)
		// A listing does not count restarts. The troubled come first.
		collect.InspectContainers(ctx, h, all[:min(len(all), mostInspected)])
		listed.Store(&all)
		var serving []int
		for _, c := range all {
			if c.PID != 0 && len(c.Ports) > 0 && slices.ContainsFunc(c.Networks, func(n linux.ContainerNetwork) bool { return n.Address != "" }) {
				serving = append(serving, c.PID)
			}
		}
		listeners, unseen := collect.SocketQuery{Protocols: []string{"tcp"}, Listeners: true}.Of(ctx, h, serving...)
		h.Missed("sockets of containers", unseen)
		for _, c := range all {
			containers = append(containers, diagnose.Container{Container: c.Container, Engine: c.Runtime.Name(), Listeners: listeners[c.PID]})
		}
		return containers, err
	})
	// A rule has an id only from the listing.
	f.ContainerLog = single(q, "logs of containers", func(ctx context.Context, id string) (lines []diagnose.Line, _ error) {
		parser := stamp.NewParser(f.Self.Zone, f.Now)
		for _, c := range *listed.Load() {
			if c.ID != id {
				continue
			}
			for _, l := range collect.LastLines(ctx, h, c, mostLines) {
				lines = append(lines, diagnose.FileLine(parser, "container "+c.Name, l.Text, l.Time))
			}
		}
		return lines, nil
	})
}
