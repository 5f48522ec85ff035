package linux

import "strings"

// Stall is the percent of time spent waiting for a resource, over 10, 60 and 300 seconds.
type Stall struct{ Avg10, Avg60, Avg300 float64 }

// Pressure is one file of /proc/pressure: Some while any task waits, Full while all do.
type Pressure struct{ Some, Full Stall }

// ParsePressure reads a file of /proc/pressure, or a cgroup's.
func ParsePressure(data []byte) (p Pressure, ok bool) {
	for line := range strings.Lines(string(data)) {
		var f [4]string
		if n, _ := splitInto(f[:], line); n < len(f) {
			continue
		}
		value := func(field string) float64 { return decimal(field[strings.IndexByte(field, '=')+1:]) }
		switch stall := (Stall{value(f[1]), value(f[2]), value(f[3])}); f[0] {
		case "some":
			p.Some, ok = stall, true
		case "full":
			p.Full = stall
		}
	}
	return p, ok
}
