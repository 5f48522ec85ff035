package linux

import (
	"strconv"
	"strings"
)

// splitInto fills fields with the leading words of s and returns their number and what follows them.
// It allocates nothing, which counts in tables of a hundred thousand lines.
func splitInto(fields []string, s string) (n int, rest string) {
	blank := func(c byte) bool { return c == ' ' || c == '\t' || c == '\n' }
	i := 0
	for ; ; n++ {
		for i < len(s) && blank(s[i]) {
			i++
		}
		if i == len(s) || n == len(fields) {
			return n, strings.TrimSuffix(s[i:], "\n")
		}
		start := i
		for i < len(s) && !blank(s[i]) {
			i++
		}
		fields[n] = s[start:i]
	}
}

// number reads a decimal integer; anything else is 0.
func number(s string) int64 {
	n, err := strconv.ParseInt(s, 10, 64)
	if err != nil {
		return 0
	}
	return n
}

// decimal reads a fraction such as a load average. Anything else is 0, since JSON has no NaN.
func decimal(s string) float64 {
	f, err := strconv.ParseFloat(s, 64)
	if err != nil || !(f >= 0 && f < 1e15) {
		return 0
	}
	return f
}

// ParseNumber reads a file that holds one integer, as most under /sys do.
func ParseNumber(data []byte) (int64, bool) {
	n, err := strconv.ParseInt(strings.TrimSpace(string(data)), 10, 64)
	return n, err == nil
}

// Counters are named numbers.
type Counters map[string]int64

// ParseCounters reads lines of a name and a number, as in /proc/vmstat and a cgroup's cpu.stat.
func ParseCounters(data []byte) Counters {
	counters := Counters{}
	eachCounter(data, func(name string, n int64) { counters[name] = n })
	return counters
}

// eachCounter drops a colon after the name, and turns kB into bytes.
func eachCounter(data []byte, visit func(name string, n int64)) {
	for line := range strings.Lines(string(data)) {
		var f [3]string
		if n, _ := splitInto(f[:], line); n < 2 {
			continue
		}
		value := number(f[1])
		if f[2] == "kB" {
			value <<= 10
		}
		visit(strings.TrimSuffix(f[0], ":"), value)
	}
}
