package tools

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/tool"
)

var systemInfo = tool.Define(tool.Spec{
	Name:     "system_info",
	Summary:  "Show the OS, kernel, uptime, load, memory and pressure.",
	Risk:     tool.State,
	Examples: []string{"", "--section activity  # where CPU time goes now, and whether the host swaps", "--section hardware"},
}, showSystem)

type systemQuery struct {
	Section string `json:"section" enum:"activity,hardware" help:"Adds activity (CPU use, paging, what holds memory) or hardware (CPU, DMI, PCI, USB, virtualisation, security module, clock)."`
}

type systemView struct {
	Hostname string `json:"hostname" fleet:"-"`
	OS       string `json:"os"`
	Kernel   string `json:"kernel"`
	// Container is set when the host is one.
	Container string          `json:"container,omitempty"`
	Time      time.Time       `json:"time"`
	Booted    time.Time       `json:"booted" fleet:"-"`
	Uptime    measure.Seconds `json:"uptime"`
	CPUs      int             `json:"cpus"`
	Load      []float64       `json:"load"`
	Memory    memoryView      `json:"memory"`
	Pressure  []pressureRow   `json:"pressure,omitempty"`
	Activity  *activityView   `json:"activity,omitempty"`
	Hardware  *hardwareView   `json:"hardware,omitempty"`
}

type memoryView struct {
	Total     measure.Bytes `json:"total"`
	Used      measure.Bytes `json:"used"`
	Available measure.Bytes `json:"available"`
	Cache     measure.Bytes `json:"cache"`
	SwapTotal measure.Bytes `json:"swap_total" fleet:"same"`
	SwapUsed  measure.Bytes `json:"swap_used"`
}

// pressureRow is the share of time in which some task waited for a resource.
type pressureRow struct {
	Resource string          `json:"resource"`
	Avg10    measure.Percent `json:"avg10"`
	Avg60    measure.Percent `json:"avg60"`
	Avg300   measure.Percent `json:"avg300"`
}

func showSystem(ctx context.Context, h host.Host, q systemQuery) (systemView, error) {
	self, err := h.Self(ctx)
	if err != nil {
		return systemView{}, err
	}
	v, files, err := collect.Vitals(ctx, h, collect.IdentityFiles()...)
	if err != nil {
		return systemView{}, err
	}
	id, m, now := collect.IdentityIn(files, self), v.Memory, self.Now().Truncate(time.Second)
	s := systemView{
		Hostname: id.Hostname, OS: id.OS, Kernel: id.Kernel, Container: id.Container,
		Time: now, Booted: v.Boot, Uptime: measure.Span(v.Uptime),
		CPUs: v.CPUs, Load: []float64{v.Load.One, v.Load.Five, v.Load.Fifteen},
		Memory: memoryView{
			Total: measure.Bytes(m.Total), Used: measure.Bytes(m.Used()), Available: measure.Bytes(m.Available),
			Cache: measure.Bytes(m.Cache), SwapTotal: measure.Bytes(m.SwapTotal), SwapUsed: measure.Bytes(m.SwapTotal - m.SwapFree),
		},
	}
	if p := v.Pressure; p != nil {
		row := func(resource string, s linux.Stall) pressureRow {
			return pressureRow{resource, measure.Percent(s.Avg10), measure.Percent(s.Avg60), measure.Percent(s.Avg300)}
		}
		s.Pressure = []pressureRow{row("cpu", p.CPU.Some), row("memory", p.Memory.Some), row("io", p.IO.Some)}
	}
	switch q.Section {
	case "activity":
		s.Activity, err = showActivity(ctx, h, m)
	case "hardware":
		s.Hardware, err = showHardware(ctx, h)
	}
	return s, err
}

// Lay implements tool.Layout.
func (s *systemView) Lay(p tool.Printer) {
	m := s.Memory
	p.Headline(s.OS + ", kernel " + s.Kernel)
	p.Line("hostname", s.Hostname)
	if s.Container != "" {
		p.Line("container", s.Container+": processes, files and sockets are the container's; load and memory may be its machine's")
	}
	p.Line("time", measure.Clock(s.Time))
	p.Line("uptime", s.Uptime.String()+", since "+measure.Clock(s.Booted))
	p.Line("load", strings.Trim(fmt.Sprintf("%.2f", s.Load), "[]")+" (1, 5, 15 min) on "+measure.Count(s.CPUs, "CPU", "CPUs"))
	p.Line("memory", fmt.Sprintf("%s used, %s available, %s cache", usedOf(m.Used, m.Total), m.Available, m.Cache))
	if m.SwapTotal == 0 {
		p.Line("swap", "none")
	} else {
		p.Line("swap", usedOf(m.SwapUsed, m.SwapTotal)+" used")
	}
	pressure := "not kept by this kernel"
	if len(s.Pressure) > 0 {
		pressure = "time spent waiting in 10 s, 1 min, 5 min:"
		for _, r := range s.Pressure {
			pressure += fmt.Sprintf("  %s %s %s %s", r.Resource, r.Avg10, r.Avg60, r.Avg300)
		}
	}
	p.Line("pressure", pressure)
	switch {
	case s.Activity != nil:
		s.Activity.lay(p)
	case s.Hardware != nil:
		s.Hardware.lay(p)
	default:
		p.Line("sections", "activity, hardware")
	}
}

// usedOf words a use against its limit: "3 GiB of 4 GiB (75%)".
func usedOf[N ~int64](used, limit N) string {
	return fmt.Sprintf("%v of %v (%s)", used, limit, measure.Share(used, limit))
}
