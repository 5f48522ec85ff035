package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/status"
)

// Past is what the archives hold of a window.
type Past struct {
	linux.Metrics
	// Recorders names those of PCP and sysstat that gave points.
	Recorders []string
	// Boots are those that sysstat marked.
	Boots []time.Time
	// Unread is why an archive could not be read, if one could not. Each is also a gap.
	Unread error
}

// leadIn is read before a window, since a counter's first value gives no rate.
const leadIn = 15 * time.Minute

// Read gives the usual series in one round trip. sysstat fills in where PCP, which samples more finely, has nothing.
func (a Archives) Read(ctx context.Context, h host.Host) Past {
	early, cancel := logs.Early(ctx)
	defer cancel()
	fine, coarse, boots := make([]linux.Metrics, len(a.pcp)), make([]linux.Metrics, len(a.sysstat)), make([][]time.Time, len(a.sysstat))
	var jobs []func() error
	for i, file := range a.sysstat {
		jobs = append(jobs, func() error {
			out, err := h.Run(early, host.Sadf(file))
			coarse[i], boots[i] = linux.ParseSadf(out)
			return missArchive(h, file, archiveError(early, err, "sysstat"))
		})
	}
	for i, archive := range a.pcp {
		jobs = append(jobs, func() error {
			since := a.window.Since.Add(-leadIn)
			values, err := archive.values(early, h, archive.name.HostValues(since, a.window.Until))
			fine[i] = values.Metrics()
			// Not asked for from the start, since a container host has hundreds of links.
			if err == nil && len(fine[i][linux.CPUSeries]) > 0 && len(fine[i][linux.NetInSeries]) == 0 {
				values, err = archive.values(early, h, archive.name.LinkValues(since, a.window.Until))
				fine[i].Join(values.Traffic())
			}
			return err
		})
	}
	past := Past{Unread: cmp.Or(inTurns(jobs), a.unreadPCP, a.unreadSysstat)}
	past.Metrics, past.Boots = a.joined(fine), slices.DeleteFunc(slices.Concat(boots...), func(t time.Time) bool { return !a.window.Holds(t) })
	if len(past.Metrics) > 0 {
		past.Recorders = []string{"PCP"}
	}
	filler := a.joined(coarse)
	for name, points := range filler {
		reach := 2 * linux.Spacing(past.Metrics[name])
		filler[name] = slices.DeleteFunc(points, func(p linux.Point) bool {
			_, covered := linux.Nearest(past.Metrics[name], p.Time, reach)
			return covered
		})
		if len(filler[name]) > 0 && !slices.Contains(past.Recorders, "sysstat") {
			past.Recorders = append(past.Recorders, "sysstat")
		}
	}
	past.Join(filler)
	slices.SortFunc(past.Boots, time.Time.Compare)
	return past
}

// inTurns runs jobs together, but no more of them at once than a week has days, to spare the host.
func inTurns(jobs []func() error) (first error) {
	const atOnce = 9
	for batch := range slices.Chunk(jobs, atOnce) {
		first = cmp.Or(first, Together(batch...))
	}
	return first
}

func missArchive(h host.Host, name string, err error) error {
	if h.Missed(name, err); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// joined keeps what lies in the window, and no series that is then empty.
func (a Archives) joined(parts []linux.Metrics) linux.Metrics {
	gathered, all := linux.Metrics{}, linux.Metrics{}
	for _, part := range slices.Backward(parts) {
		for name, points := range part {
			if points = slices.DeleteFunc(points, func(p linux.Point) bool { return !a.window.Holds(p.Time) }); len(points) > 0 {
				gathered[name] = append(gathered[name], points...)
			}
		}
	}
	all.Join(gathered)
	return all
}

func (a pcpArchive) values(ctx context.Context, h host.Host, cmd host.Command) (linux.PCPValues, error) {
	out, err := h.Run(ctx, cmd)
	return linux.ParsePCPValues(out), missArchive(h, string(a.name), archiveError(ctx, err, "pcp"))
}

// archiveError is nil for an archive that merely lacks the metrics or the times.
func archiveError(ctx context.Context, err error, pkg string) error {
	exit, failed := errors.AsType[*host.ExitError](err)
	switch {
	case err != nil && ctx.Err() != nil:
		return status.Errorf(status.Timeout, "out of time; narrow the window with since and until")
	case status.Of(err) == status.Unavailable:
		return status.Errorf(status.Unavailable, "%v; install %s", err, pkg)
	case !failed:
		return err
	case strings.Contains(exit.Stderr, "No metric names can be translated"), strings.Contains(exit.Stderr, "Requested activities not available"):
		return nil
	}
	// Before the cause come complaints about metrics that are not there.
	lines := strings.Split(strings.TrimSpace(exit.Stderr), "\n")
	if i := slices.IndexFunc(lines, func(l string) bool { return !strings.Contains(l, "pmLookupName") && !strings.Contains(l, "sensors") }); i >= 0 {
		exit.Stderr = lines[i]
	}
	return exit
}

// ProgramsAt gives what each program used at a time, from samples that are spacing apart. It is empty if PCP did not record them.
func (a Archives) ProgramsAt(ctx context.Context, h host.Host, at time.Time, spacing time.Duration) ([]linux.PastProgram, error) {
	i := slices.IndexFunc(a.pcp, func(p pcpArchive) bool { return !p.start.After(at) && !p.end.Before(at) })
	if i < 0 {
		return nil, nil
	}
	// Processes are often sampled less often than the host.
	out, err := h.Run(ctx, a.pcp[i].name.ProcessValues(at.Add(-min(6*spacing, leadIn)), at.Add(min(2*spacing, leadIn))))
	return linux.ParsePCPValues(out).ProgramsAt(at), archiveError(ctx, err, "pcp")
}

// PCPMetrics lists what PCP's newest archive of the window holds.
func (a Archives) PCPMetrics(ctx context.Context, h host.Host) ([]linux.PCPMetric, error) {
	if len(a.pcp) == 0 {
		return nil, cmp.Or(a.unreadPCP, status.Errorf(status.Unavailable, "PCP has no archive of that time on %s; to start one, install pcp-zeroconf", h.Name()))
	}
	out, err := h.Run(ctx, a.pcp[0].name.Describe())
	return linux.ParsePCPMetrics(out), archiveError(ctx, err, "pcp")
}

// ReadPCP gives one of PCPMetrics as a series for each instance, and a counter as its rate.
func (a Archives) ReadPCP(ctx context.Context, h host.Host, m linux.PCPMetric) Past {
	early, cancel := logs.Early(ctx)
	defer cancel()
	parts, jobs := make([]linux.Metrics, len(a.pcp)), make([]func() error, len(a.pcp))
	for i, archive := range a.pcp {
		jobs[i] = func() error {
			parts[i] = linux.Metrics{}
			values, err := archive.values(early, h, archive.name.Values(m, a.window.Since.Add(-leadIn), a.window.Until))
			for key, points := range values {
				if m.Counter {
					points = linux.Rates(points, 1)
				}
				parts[i][cmp.Or(key.Instance, m.Name)] = points
			}
			return err
		}
	}
	err := inTurns(jobs)
	return Past{Metrics: a.joined(parts), Unread: err, Recorders: []string{"PCP"}}
}
