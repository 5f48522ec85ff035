package collect

import (
	"context"
	"errors"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
)

// ClockOf asks the time daemon among the processes, and starts none.
func ClockOf(ctx context.Context, h host.Host, processes []*linux.Process) linux.Clock {
	const what = "whether the clock is synchronised"
	for _, p := range processes {
		switch p.Name {
		case "chronyd":
			out, err := h.Run(ctx, host.ChronyTracking())
			if source, synchronised, ok := linux.ParseChronyTracking(out); ok {
				return linux.Clock{Daemon: p.Name, Source: source, Synchronised: &synchronised}
			}
			h.Missed(what, err)
			return linux.Clock{Daemon: p.Name}
		case "systemd-timesyn": // the kernel keeps 15 bytes of a name
			c := linux.Clock{Daemon: "systemd-timesyncd"}
			marks, err := h.Stat(ctx, host.NoFollow, "/run/systemd/timesync/synchronized")
			if h.Missed(what, err); err == nil && !unseen(marks[0].Err) {
				c.Synchronised = new(marks[0].Err == nil)
			}
			return c
		case "ntpd", "ptp4l":
			h.Missed(what, errors.New("only chronyd and systemd-timesyncd are asked, and this host runs "+p.Name))
			return linux.Clock{Daemon: p.Name}
		}
	}
	return linux.Clock{}
}
