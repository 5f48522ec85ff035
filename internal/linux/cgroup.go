package linux

import (
	"path"
	"strings"
	"time"
)

// CgroupUsage is the use and limits of one cgroup, v1 or v2. A part is nil where its controller is off.
// Limits are the group's own, and Unlimited where it sets none.
type CgroupUsage struct {
	Memory *CgroupMemory
	CPU    *CgroupCPU
	Tasks  *CgroupTasks
}

// CgroupMemory is in bytes. Used includes Cache, the inactive files that the kernel drops before it kills.
type CgroupMemory struct {
	Used, Cache, Peak int64
	Limit, High       int64
	OOMKills          int64
	// ActiveCache is the files in recent use, which the kernel drops next.
	ActiveCache int64
}

// CgroupCPU is a quota and how often it bit.
type CgroupCPU struct {
	Quota                     float64 // percent of one core
	Periods, ThrottledPeriods int64
	Throttled                 time.Duration
}

// CgroupTasks counts processes and threads. Refused is the forks that the limit turned down.
type CgroupTasks struct{ Used, Limit, Refused int64 }

// Files lists the files that hold a group's usage, where systemd and container runtimes mount them.
func (c Cgroups) Files() []string {
	var files []string
	add := func(hierarchy, group string, names ...string) {
		if dir, ok := cgroupDir(hierarchy, group); ok {
			for _, name := range names {
				files = append(files, dir+name)
			}
		}
	}
	add("", c.Unified, "memory.current", "memory.peak", "memory.max", "memory.high", "memory.events", "memory.stat",
		"cpu.max", "cpu.stat", "pids.current", "pids.max", "pids.events")
	add("/memory", c.Memory, "memory.usage_in_bytes", "memory.max_usage_in_bytes", "memory.limit_in_bytes",
		"memory.oom_control", "memory.stat")
	add("/cpu", c.CPU, "cpu.cfs_quota_us", "cpu.cfs_period_us", "cpu.stat")
	add("/pids", c.Tasks, "pids.current", "pids.max", "pids.events")
	return files
}

// ParseCgroupUsage reads the Files that exist, by their base names.
func ParseCgroupUsage(files map[string][]byte) CgroupUsage {
	word := func(i int, names ...string) string {
		var f [2]string
		for _, name := range names {
			splitInto(f[:], string(files[name]))
		}
		return f[i]
	}
	var u CgroupUsage
	if used := word(0, "memory.current", "memory.usage_in_bytes"); used != "" {
		stat := ParseCounters(files["memory.stat"])
		u.Memory = &CgroupMemory{
			Used: number(used), Cache: max(stat["inactive_file"], stat["total_inactive_file"]),
			ActiveCache: max(stat["active_file"], stat["total_active_file"]),
			Peak:        number(word(0, "memory.peak", "memory.max_usage_in_bytes")),
			Limit:       ceiling(word(0, "memory.max", "memory.limit_in_bytes")), High: ceiling(word(0, "memory.high")),
			OOMKills: ParseCounters(files["memory.events"])["oom_kill"] + ParseCounters(files["memory.oom_control"])["oom_kill"],
		}
	}
	if quota := word(0, "cpu.max", "cpu.cfs_quota_us"); quota != "" {
		stat := ParseCounters(files["cpu.stat"])
		u.CPU = &CgroupCPU{
			Quota: Unlimited, Periods: stat["nr_periods"], ThrottledPeriods: stat["nr_throttled"],
			Throttled: time.Duration(stat["throttled_usec"]*1000 + stat["throttled_time"]),
		}
		if n := ceiling(quota); n != Unlimited {
			u.CPU.Quota = percent(float64(n), float64(number(word(1, "cpu.max"))+number(word(0, "cpu.cfs_period_us"))))
		}
	}
	if used := word(0, "pids.current"); used != "" {
		u.Tasks = &CgroupTasks{number(used), ceiling(word(0, "pids.max")), ParseCounters(files["pids.events"])["max"]}
	}
	return u
}

// cgroupDir refuses a group outside our cgroup namespace, which the kernel shows below "/..".
func cgroupDir(hierarchy, group string) (string, bool) {
	ok := path.IsAbs(group) && path.Clean(group) == group && !strings.Contains(group, "*")
	return strings.TrimSuffix("/sys/fs/cgroup"+hierarchy+group, "/") + "/", ok
}
