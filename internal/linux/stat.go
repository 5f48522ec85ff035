package linux

import (
	"strings"
	"time"
)

// CPUTimes is ticks spent by all cores. User includes nice and guests, and System interrupts.
type CPUTimes struct{ User, System, Idle, IOWait, Steal int64 }

// Total is all ticks.
func (t CPUTimes) Total() int64 { return t.User + t.System + t.Idle + t.IOWait + t.Steal }

// Since is the ticks spent after an earlier reading. The kernel's iowait can run backwards.
func (t CPUTimes) Since(before CPUTimes) CPUTimes {
	return CPUTimes{
		max(t.User-before.User, 0), max(t.System-before.System, 0), max(t.Idle-before.Idle, 0),
		max(t.IOWait-before.IOWait, 0), max(t.Steal-before.Steal, 0),
	}
}

// Stat is /proc/stat.
type Stat struct {
	CPU              CPUTimes
	CPUs             int
	Boot             time.Time
	Running, Blocked int
}

// ParseStat reads /proc/stat.
func ParseStat(data []byte) (s Stat, ok bool) {
	for line := range strings.Lines(string(data)) {
		switch name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " "); name {
		case "cpu":
			var f [8]string
			splitInto(f[:], value)
			s.CPU = CPUTimes{
				User: number(f[0]) + number(f[1]), System: number(f[2]) + number(f[5]) + number(f[6]),
				Idle: number(f[3]), IOWait: number(f[4]), Steal: number(f[7]),
			}
		case "btime":
			// A year past 9999 has no JSON form.
			if boot := number(value); boot >= 0 && boot < 1<<37 {
				s.Boot, ok = time.Unix(boot, 0), true
			}
		case "procs_running":
			s.Running = int(number(value))
		case "procs_blocked":
			s.Blocked = int(number(value))
		default:
			if strings.HasPrefix(name, "cpu") {
				s.CPUs++
			}
		}
	}
	return s, ok
}
