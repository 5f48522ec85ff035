package linux

import "time"

// Load is /proc/loadavg: tasks that run, or wait for a CPU or a disk, averaged over minutes.
type Load struct{ One, Five, Fifteen float64 }

// ParseLoadavg reads /proc/loadavg.
func ParseLoadavg(data []byte) (Load, bool) {
	var f [3]string
	n, _ := splitInto(f[:], string(data))
	return Load{decimal(f[0]), decimal(f[1]), decimal(f[2])}, n == len(f)
}

// ParseUptime reads /proc/uptime.
func ParseUptime(data []byte) (time.Duration, bool) {
	var f [1]string
	splitInto(f[:], string(data))
	seconds := decimal(f[0])
	return time.Duration(seconds*1000+0.5) * time.Millisecond, seconds > 0 && seconds < 1<<32
}
