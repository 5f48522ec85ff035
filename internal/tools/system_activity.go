package tools

import (
	"context"
	"fmt"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/tool"
)

type activityView struct {
	Window      measure.Seconds `json:"window" fleet:"-"`
	CPU         cpuShares       `json:"cpu"`
	Running     int             `json:"running" fleet:"varies"`
	Blocked     int             `json:"blocked" fleet:"varies"`
	SwapIn      measure.Rate    `json:"swap_in"`
	SwapOut     measure.Rate    `json:"swap_out"`
	MajorFaults int             `json:"major_faults_per_second" fleet:"varies"`
	OOMKills    int64           `json:"oom_kills_since_boot" fleet:"varies"`
	Anonymous   measure.Bytes   `json:"anonymous"`
	Shared      measure.Bytes   `json:"shared"`
	Kernel      measure.Bytes   `json:"kernel"`
	HugePages   measure.Bytes   `json:"huge_pages"`
	Dirty       measure.Bytes   `json:"dirty"`
	Committed   measure.Bytes   `json:"committed"`
}

// cpuShares divides the time of all cores.
type cpuShares struct {
	User   measure.Percent `json:"user"`
	System measure.Percent `json:"system"`
	IOWait measure.Percent `json:"iowait"`
	Steal  measure.Percent `json:"steal"`
	Idle   measure.Percent `json:"idle"`
}

func (c cpuShares) words() string {
	return fmt.Sprintf("%s user, %s system, %s iowait, %s steal, %s idle", c.User, c.System, c.IOWait, c.Steal, c.Idle)
}

func sampledCPU(s collect.Sample) (cpuShares, linux.Stat) {
	before, _ := linux.ParseStat(s.Before["/proc/stat"].Data)
	after, _ := linux.ParseStat(s.After["/proc/stat"].Data)
	t := after.CPU.Since(before.CPU)
	share := func(ticks int64) measure.Percent { return measure.Share(ticks, t.Total()) }
	return cpuShares{share(t.User), share(t.System), share(t.IOWait), share(t.Steal), share(t.Idle)}, after
}

func showActivity(ctx context.Context, h host.Host, m linux.Memory) (*activityView, error) {
	const vmstat = "/proc/vmstat"
	self, err := h.Self(ctx)
	if err != nil {
		return nil, err
	}
	s, err := collect.Twice(ctx, h, collect.Window, "/proc/stat", vmstat)
	if err != nil {
		return nil, err
	}
	if err := s.After[vmstat].Err; err != nil {
		h.Missed("paging", err)
	}
	before, after := linux.ParseCounters(s.Before[vmstat].Data), linux.ParseCounters(s.After[vmstat].Data)
	rate := func(name string) float64 { return s.Rate(before[name], after[name]) }
	cpu, stat := sampledCPU(s)
	return &activityView{
		Window: measure.Span(s.Window), CPU: cpu, Running: stat.Running, Blocked: stat.Blocked,
		SwapIn: measure.Rate(rate("pswpin") * float64(self.PageSize)), SwapOut: measure.Rate(rate("pswpout") * float64(self.PageSize)),
		MajorFaults: int(rate("pgmajfault")), OOMKills: after["oom_kill"],
		Anonymous: measure.Bytes(m.Anonymous), Shared: measure.Bytes(m.Shared), Kernel: measure.Bytes(m.Kernel),
		HugePages: measure.Bytes(m.HugePages), Dirty: measure.Bytes(m.Dirty), Committed: measure.Bytes(m.Committed),
	}, nil
}

func (a *activityView) lay(p tool.Printer) {
	p.Section(tool.Plain, "activity", "over "+a.Window.String(), "")
	p.Line("cpu", a.CPU.words())
	p.Line("tasks", fmt.Sprintf("%d runnable, %d waiting for I/O", a.Running, a.Blocked))
	p.Line("paging", fmt.Sprintf("swap in %s, out %s; %d major faults/s; %s since boot",
		a.SwapIn, a.SwapOut, a.MajorFaults, measure.Count(int(a.OOMKills), "OOM kill", "OOM kills")))
	p.Line("memory", fmt.Sprintf("%s processes, %s tmpfs and shared, %s kernel, %s huge pages; %s dirty, %s committed",
		a.Anonymous, a.Shared, a.Kernel, a.HugePages, a.Dirty, a.Committed))
}
