package diagnose

import (
	"fmt"
	"path"
	"time"

	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
)

// cgroupFile is one of a group's files, in the hierarchy that has it.
func (f *Facts) cgroupFile(group, name string) string {
	for _, file := range linux.CgroupAt(group).Files() {
		if path.Base(file) == name {
			if data, _ := f.File(file); len(data) > 0 {
				return file
			}
		}
	}
	return ""
}

func anonymous(stat []byte) int64 {
	c := linux.ParseCounters(stat)
	return max(c["anon"], c["total_rss"]) + max(c["shmem"], c["total_shmem"])
}

// leak watches a service only if growing as it has since its start would soon exhaust it, and believes
// only growth in two windows in a row: memory that is used and freed goes up and down.
func leak(f *Facts, g group) *Finding {
	const horizon = 2 * time.Hour
	v, _ := f.Vitals()
	if g.Memory == nil || g.Type() != "service" {
		return nil
	}
	used, limited := held(g.Memory), g.Memory.Limit != linux.Unlimited
	room, ceiling := v.Memory.Available, "the host's memory runs out"
	if limited {
		room, ceiling = g.Memory.Limit-used, "it reaches its limit of "+size(g.Memory.Limit).String()
	}
	age := max(f.Now.Sub(g.Changed), time.Second)
	if used < 8<<20 || !limited && used < 64<<20 || float64(used)/age.Seconds()*horizon.Seconds() < float64(room) && room > used/4 {
		return nil
	}
	file := f.cgroupFile(g.ControlGroup, "memory.stat")
	if file == "" {
		return nil
	}
	var rates [2]float64
	for turn := range rates {
		c, _ := f.SlowTrend(Look{file, turn})
		if rates[turn] = c.Rate(anonymous); rates[turn] < 64<<10 {
			return nil
		}
	}
	if min(rates[0], rates[1]) < max(rates[0], rates[1])/8 {
		return nil
	}
	rate := (rates[0] + rates[1]) / 2
	left := time.Duration(min(float64(max(room, 0))/rate, 1e6) * float64(time.Second))
	if left > horizon {
		return nil
	}
	n := &Finding{Severity: Warning, Culprit: g.Name, about: unitSubject(g.Name), breaks: []subject{memorySubject}}
	n.Title = fmt.Sprintf("%s likely leaks memory: it grows by %s, and in %s %s", g.Name, measure.Rate(rate), span(left), ceiling)
	n.note("cgroup", "%s in use after %s, and growing in each of two looks", size(used), span(age))
	if limited {
		f.noteMemoryLimit(n, g.Unit, g.Memory.Limit)
	}
	// Far from its ceiling, it may only be warming up.
	if room > 3*used && (!limited || left > 10*time.Minute) {
		n.Severity, n.breaks = Info, nil
	}
	n.Remedy = "a restart buys time; if it is only warming up, a second look will show it level"
	return n.call("process_list", "unit", g.Name, "sort", "memory")
}

func throttled(f *Facts) []Finding {
	groups := f.groups()
	if own, ok := f.Cgroup(linux.CgroupAt("/")); ok {
		groups = append(groups, group{linux.Unit{UnitSummary: linux.UnitSummary{Name: "this container"}, ControlGroup: "/"}, own})
	}
	return each(func(*Facts) []group { return groups }, throttledGroup)(f)
}

func throttledGroup(f *Facts, g group) *Finding {
	if g.CPU == nil || g.CPU.Quota == linux.Unlimited || g.CPU.ThrottledPeriods == 0 {
		return nil
	}
	file := f.cgroupFile(g.ControlGroup, "cpu.stat")
	if file == "" {
		return nil
	}
	changes, _ := f.Trend(file)
	for _, c := range changes {
		periods := c.Rate(counter("nr_periods"))
		share := measure.Share(c.Rate(counter("nr_throttled")), periods)
		if periods < 3 || float64(share) < f.Thresholds.ThrottlePercent {
			continue
		}
		n := &Finding{Severity: Warning, Culprit: g.Name, about: subject("cpu " + g.Name), breaks: []subject{unitSubject(g.Name)}}
		n.Title = fmt.Sprintf("%s is throttled by its CPU quota of %.0f%%", g.Name, g.CPU.Quota)
		n.note("cgroup", "throttled in %s of its periods just now, and for %s in all", share, span(g.CPU.Throttled))
		n.note("limit", "%.0f%% of a core%s", g.CPU.Quota, f.setIn(g.Unit, "CPUQuota"))
		if n.Remedy = "raise the quota, unless it is meant to hold this work back"; g.Load != "" {
			return n.call("service_status", "unit", g.Name)
		}
		return n.call("process_list")
	}
	return nil
}
