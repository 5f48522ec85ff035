package linux

import "strings"

// Unlimited is the value of a limit that is not set.
const Unlimited = -1

// Limit is one resource limit. The soft one is in force.
type Limit struct{ Soft, Hard int64 }

// Limits are those of a process, by the kernel's name for each without its "Max".
type Limits map[string]Limit

// The limits that services run into.
const (
	OpenFiles    = "open files"
	MaxProcesses = "processes"
	AddressSpace = "address space"
)

// ParseLimits reads /proc/PID/limits, whose first column is 25 wide and holds spaces.
func ParseLimits(data []byte) Limits {
	const nameWidth = 25
	limits := Limits{}
	for line := range strings.Lines(string(data)) {
		if len(line) <= nameWidth || !strings.HasPrefix(line, "Max ") {
			continue
		}
		var f [2]string
		if n, _ := splitInto(f[:], line[nameWidth:]); n == len(f) {
			limits[strings.TrimSpace(line[len("Max "):nameWidth])] = Limit{ceiling(f[0]), ceiling(f[1])}
		}
	}
	return limits
}

// ceiling reads a limit. Each source has its own word for none, and cgroup v1 a number near the largest.
func ceiling(s string) int64 {
	const beyondAnyMachine = 1 << 62
	if n := number(s); s == "0" || n > 0 && n < beyondAnyMachine {
		return n
	}
	return Unlimited
}
