package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
)

func cpuRules() []Rule {
	return []Rule{
		{"cpu.throttled", "A CPU quota throttles a unit, or the container that the host is, in `throttle_percent` of its periods.", throttled},
		{"cpu.hog", "A process keeps `cpu_percent` of a core busy, or would if it got its turn. It is info, and a warning when other work waits for the CPU.", cpuHogs},
	}
}

// hog is the processes of one owner that keep the CPU busy, in percent of a core.
type hog struct {
	first        *linux.Process
	count        int
	used, wanted float64
}

// hogs watches the busiest processes for longer, since a moment's work is no fault. On a crowded
// machine a spinning process gets little, so time spent in the run queue counts too.
func (f *Facts) hogs() (all []*hog) {
	const mostWatched = 8
	var busy []*linux.Process
	for _, p := range f.processes() {
		lifelong := float64(measure.Share(time.Duration(p.Ticks)*linux.Tick, f.Now.Sub(p.Started)+time.Second))
		// systemd is busy answering us.
		if p.CPU >= f.Thresholds.CPUPercent || p.PID != 1 && p.State == 'R' && max(p.CPU/2, lifelong) >= 5 {
			busy = append(busy, p)
		}
	}
	slices.SortStableFunc(busy, func(a, b *linux.Process) int { return cmp.Compare(b.CPU, a.CPU) })
	for _, p := range busy[:min(len(busy), mostWatched)] {
		threads, _ := f.Trend(linux.ProcPath(p.PID, "task/*/schedstat"))
		used, waited := 0.0, 0.0
		for _, c := range threads {
			used += c.Rate(field(0)) / float64(time.Second) * 100
			waited += c.Rate(field(1)) / float64(time.Second) * 100
		}
		if len(threads) == 0 && f.running(p.PID) != nil { // a kernel without schedstat
			used = p.CPU
		}
		if p = f.process(p.PID); used+waited < f.Thresholds.CPUPercent {
			continue
		}
		i := slices.IndexFunc(all, func(h *hog) bool { return owner(h.first) == owner(p) })
		if i < 0 {
			i, all = len(all), append(all, &hog{first: p})
		}
		all[i].count, all[i].used, all[i].wanted = all[i].count+1, all[i].used+used, all[i].wanted+used+waited
	}
	return all
}

func field(i int) func([]byte) int64 {
	return func(data []byte) (n int64) {
		if fields := strings.Fields(string(data)); i < len(fields) {
			n, _ = strconv.ParseInt(fields[i], 10, 64)
		}
		return n
	}
}

func cpuHogs(f *Facts) (found []Finding) {
	const starved = 50 // percent of the last minute in which some task waited for a CPU
	v, _ := f.Vitals()
	hogs := f.hogs()
	for _, h := range hogs[:min(len(hogs), 3)] {
		p := h.first
		n := &Finding{Severity: Info, Culprit: owner(p), about: subject("cpu " + owner(p))}
		n.Title = fmt.Sprintf("%s keeps the CPU busy: %.0f%% of a core", who(p), h.used)
		if h.count > 1 {
			n.Title += fmt.Sprintf(" in %d processes", h.count)
		}
		if h.wanted > h.used*1.25 {
			n.note("demand", "it would use %.0f%% if it never had to wait", h.wanted)
		}
		n.command(p).note("host", "%d cores, load %.2f", v.CPUs, v.Load.One)
		waits := v.Pressure != nil && v.Pressure.CPU.Some.Avg60 >= starved || v.Pressure == nil && v.Load.One > 2*float64(v.CPUs)
		if waits && p.Nice <= 0 && h.used >= 50*float64(v.CPUs) && !f.inContainer() {
			n.Severity = Warning
			n.Effects = append(n.Effects, "tasks have had to wait for a CPU for most of the last minute")
		}
		n.Remedy = "if this work is not expected, restart or stop it; CPUQuota or nice contains it"
		found = append(found, *n.callProcess(p.PID))
	}
	return found
}
