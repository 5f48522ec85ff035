package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
)

func memoryRules() []Rule {
	return []Rule{
		{"memory.oom_kill", "A unit's process was killed for want of memory: by its result, its cgroup's counter or the kernel's log, or likely so when SIGKILL ends a unit that has a limit.", oomKills},
		{"memory.leak", "A service's memory grows in two samples in a row, fast enough to reach its limit or exhaust the host within two hours.", each((*Facts).groups, leak)},
		{"memory.near_limit", "A unit uses `memory_percent` of its limit, not counting the page cache.", each((*Facts).groups, nearMemoryLimit)},
		{"memory.pressure", "The host, or the container that it is, uses `memory_percent` of its memory, or tasks stall on memory.", memoryPressure},
	}
}

// group is a unit that runs, with the use and limits of its cgroup.
type group struct {
	linux.Unit
	linux.CgroupUsage
}

func (f *Facts) groups() (all []group) {
	for _, u := range f.units() {
		if len(u.ControlGroup) > 1 {
			if usage, ok := f.Cgroup(linux.CgroupAt(u.ControlGroup)); ok {
				all = append(all, group{u, usage})
			}
		}
	}
	return all
}

// held is the memory that the kernel cannot take back.
func held(m *linux.CgroupMemory) int64 { return max(m.Used-m.Cache-m.ActiveCache, 0) }

func oomKills(f *Facts) []Finding {
	return slices.Concat(each((*Facts).troubles, unitKilled)(f), each((*Facts).groups, workerKilled)(f), kernelKills(f))
}

func unitKilled(f *Facts, t *Trouble) *Finding {
	const sigkill = 9
	limited := t.MemoryMax > 0
	killed := t.Exit == linux.Exit{Code: linux.Killed, Status: sigkill} || t.Exit == linux.Exit{Code: linux.Exited, Status: 128 + sigkill}
	ordered := t.Result == "timeout" || t.Result == "watchdog" || slices.ContainsFunc(t.Lines, func(l Line) bool {
		return l.fromManager() && strings.Contains(l.Text, "on client request")
	})
	if t.Plight == complaining || t.Result != "oom-kill" && (!killed || !limited || ordered) {
		return nil
	}
	kill, logged := f.killOf(t.Name)
	inferred := t.Result != "oom-kill" && !logged
	if !limited || logged && kill.hostWide {
		n := f.explain(t, t.Name, "it was killed when memory ran out")
		n.Remedy, n.because = "find what took the memory; add memory or set limits, then restart "+t.Name, []subject{memorySubject}
		if logged {
			n.quote(kill.Line)
		}
		return n.call("process_list", "sort", "memory")
	}
	n := f.explain(t, t.Name, fmt.Sprintf("it was %skilled for want of memory, at its limit of %s", likely(inferred), size(t.MemoryMax)))
	if logged {
		n.quote(kill.Line)
	}
	f.noteMemoryLimit(n, t.Unit, t.MemoryMax)
	return n.quote(t.telling(1)...)
}

func (f *Facts) noteMemoryLimit(n *Finding, u linux.Unit, limit int64) {
	n.note("limit", "%s%s", size(limit), f.setIn(u, "MemoryMax", "MemoryLimit", "MemoryHigh"))
	n.Remedy = "raise MemoryMax for " + u.Name + ", or make it use less"
}

// workerKilled finds kills that a unit outlived. The counter has no date, so it warns only of a young
// unit, or of one that is still near its limit. An old kill neither explains nor hides the unit's other faults.
func workerKilled(f *Facts, g group) *Finding {
	m := g.Memory
	if m == nil || m.OOMKills == 0 || m.Limit == linux.Unlimited {
		return nil
	}
	n := &Finding{Severity: Info, Culprit: g.Name, concerns: []subject{unitSubject(g.Name)}}
	n.Title = fmt.Sprintf("%s lost %s to its memory limit of %s", g.Name, measure.Count(int(m.OOMKills), "process", "processes"), size(m.Limit))
	n.note("cgroup", "oom_kill is %d; %s in use, %s at the peak", m.OOMKills, size(held(m)), size(m.Peak))
	kill, logged := f.killOf(g.Name)
	if logged {
		n.quote(kill.Line)
	}
	if logged || f.Now.Sub(g.Changed) < time.Hour || held(m) > m.Limit/10*8 {
		n.Severity, n.about = Warning, unitSubject(g.Name)
	}
	f.noteMemoryLimit(n, g.Unit, m.Limit)
	return n.call("service_status", "unit", g.Name)
}

// kill is the kernel's report of one.
type kill struct {
	Line
	name, unit string
	hostWide   bool
}

// kills reads the pairs of lines in mm/oom_kill.c: "oom-kill:constraint=…,task_memcg=…", then "Killed process 7 (name)".
func (f *Facts) kills() (all []kill) {
	cgroup := ""
	for _, l := range f.kernelLines() {
		if _, rest, ok := strings.Cut(l.Text, ",task_memcg="); ok {
			cgroup, _, _ = strings.Cut(rest, ",")
		} else if _, rest, ok := strings.Cut(l.Text, "Killed process "); ok {
			_, rest, _ = strings.Cut(rest, "(")
			name, _, _ := strings.Cut(rest, ") total-vm")
			unit, _ := linux.CgroupAt(cgroup).Units()
			all, cgroup = append(all, kill{l, name, unit, !strings.Contains(l.Text, "Memory cgroup")}), ""
		}
	}
	return all
}

func (f *Facts) killOf(unit string) (kill, bool) {
	for _, k := range slices.Backward(f.kills()) {
		if k.unit == unit {
			return k, true
		}
	}
	return kill{}, false
}

func kernelKills(f *Facts) (found []Finding) {
	for _, k := range slices.Backward(f.kills()) {
		culprit, where := k.name, "its cgroup"
		if strings.HasSuffix(k.unit, ".service") {
			culprit = k.unit
		}
		n := &Finding{Severity: Warning, Culprit: culprit, about: unitSubject(culprit), at: k.Time}
		if n.Remedy = "raise the limit, or make it use less"; k.hostWide {
			where, n.because, n.Remedy = "the host", []subject{memorySubject}, "find what took the memory; add memory or set limits"
		}
		n.Title = fmt.Sprintf("the kernel killed %s at %s: %s ran out of memory", culprit, f.clock(k.Time), where)
		found = append(found, *n.quote(k.Line).call("process_list", "sort", "memory"))
	}
	return found
}

func nearMemoryLimit(f *Facts, g group) *Finding {
	m := g.Memory
	if m == nil {
		return nil
	}
	limit := m.Limit
	if m.High != linux.Unlimited && (limit == linux.Unlimited || m.High < limit) {
		limit = m.High
	}
	share := measure.Share(held(m), limit)
	if limit == linux.Unlimited || float64(share) < f.Thresholds.MemoryPercent {
		return nil
	}
	n := &Finding{Severity: Warning, Culprit: g.Name, about: unitSubject(g.Name)}
	n.Title = fmt.Sprintf("%s is under memory pressure: it uses %s of its limit", g.Name, share)
	n.note("cgroup", "%s in use, not counting the page cache", size(held(m)))
	f.noteMemoryLimit(n, g.Unit, limit)
	return n.call("service_status", "unit", g.Name)
}

func memoryPressure(f *Facts) []Finding {
	const stalling, thrashing = 10, 25 // percent of time in which every task waited
	v, ok := f.Vitals()
	own, _ := f.Cgroup(linux.CgroupAt("/"))
	used, total, whose := v.Memory.Used(), v.Memory.Total, "the host"
	if m := own.Memory; m != nil && m.Limit != linux.Unlimited && m.Limit < total {
		used, total, whose = held(m), m.Limit, "this container"
	}
	share, stall := float64(measure.Share(used, total)), 0.0
	if !f.inContainer() && v.Pressure != nil {
		stall = v.Pressure.Memory.Full.Avg10
	}
	// One cgroup at its own limit stalls too, so stalls count only when memory is scarce.
	if !ok || share < f.Thresholds.MemoryPercent && (stall < stalling || share < 75) {
		return nil
	}
	n := &Finding{Severity: Warning, Culprit: "memory", about: memorySubject, Title: whose + " is short of memory"}
	if share >= 97 || stall >= thrashing {
		n.Severity = Critical
	}
	n.note("memory", "%s of %s used (%.0f%%); swap %s of %s", size(used), size(total), share, size(v.Memory.SwapTotal-v.Memory.SwapFree), size(v.Memory.SwapTotal))
	activity, _ := f.Activity()
	if faults := activity.Counters["/proc/vmstat"].Rate(counter("pgmajfault")); stall >= 1 || faults >= 100 {
		n.note("stalls", "every task waited for memory %.0f%% of the last 10 s; %.0f major faults a second", stall, faults)
	}
	largest := slices.SortedFunc(slices.Values(activity.Processes), func(a, b *linux.Process) int { return cmp.Compare(b.Resident, a.Resident) })
	for i, p := range largest[:min(len(largest), 3)] {
		if p = f.process(p.PID); i == 0 && p.Resident > used/5 {
			n.Culprit = owner(p)
			n.Title += fmt.Sprintf(": %s holds %s", who(p), size(p.Resident))
		}
		n.note("largest", "%s, %s", who(p), size(p.Resident))
	}
	if other := v.Memory.Shared + v.Memory.Kernel + v.Memory.HugePages; other > used/3 && total == v.Memory.Total {
		n.note("other", "tmpfs and shared %s, kernel %s, huge pages %s", size(v.Memory.Shared), size(v.Memory.Kernel), size(v.Memory.HugePages))
	}
	n.Remedy = "restart or limit what holds the memory, or add more"
	return []Finding{*n.call("process_list", "sort", "memory")}
}

// counter reads one named number of a file such as /proc/vmstat.
func counter(name string) func([]byte) int64 {
	return func(data []byte) int64 { return linux.ParseCounters(data)[name] }
}
