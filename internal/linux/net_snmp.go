package linux

import "strings"

// ParseNetSNMP reads /proc/net/snmp or netstat, where a line of names precedes each line of values.
// Counters are named as nstat names them: TcpRetransSegs, TcpExtListenOverflows.
func ParseNetSNMP(data []byte) Counters {
	counters := Counters{}
	var names []string
	for line := range strings.Lines(string(data)) {
		f := strings.Fields(line)
		if len(f) == 0 || len(f) != len(names) || f[0] != names[0] || !strings.ContainsAny(f[len(f)-1][:1], "-0123456789") {
			names = f
			continue
		}
		for i := 1; i < len(f); i++ {
			counters[strings.TrimSuffix(f[0], ":")+names[i]] = number(f[i])
		}
	}
	return counters
}

// ParseNetStat sums a table of /proc/net/stat, which has a line of hexadecimal counters for each CPU.
func ParseNetStat(data []byte) Counters {
	header, rest, _ := strings.Cut(string(data), "\n")
	counters, names := Counters{}, strings.Fields(header)
	for line := range strings.Lines(rest) {
		if f := strings.Fields(line); len(f) == len(names) {
			for i, name := range names {
				counters[name] += hexadecimal(f[i])
			}
		}
	}
	return counters
}

// ParseSoftnetDrops reads from /proc/net/softnet_stat how many packets found a CPU's input queue full.
func ParseSoftnetDrops(data []byte) (dropped int64) {
	for line := range strings.Lines(string(data)) {
		var f [2]string
		splitInto(f[:], line)
		dropped += hexadecimal(f[1])
	}
	return dropped
}

// Conntrack is the fill of the connection tracking table, which drops new connections once full.
type Conntrack struct {
	Count, Max int64
	// Dropped counts packets lost, and Evicted connections forgotten early, for want of room.
	Dropped, Evicted int64
}

// NetCounters are the network stack's counters since boot.
type NetCounters struct {
	// Counters have nstat's names, and SoftnetDropped.
	Counters Counters
	// Conntrack is nil while connections are not tracked.
	Conntrack *Conntrack
}
