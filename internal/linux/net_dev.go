package linux

import "strings"

// Traffic is what a link has carried since it was made.
type Traffic struct{ Received, Sent Flow }

// Flow is one direction of a link's traffic.
type Flow struct{ Bytes, Packets, Errors, Dropped int64 }

// ParseNetDev reads /proc/net/dev, by link.
func ParseNetDev(data []byte) map[string]Traffic {
	links := map[string]Traffic{}
	for line := range strings.Lines(string(data)) {
		var f [12]string
		name, counters, _ := strings.Cut(line, ":")
		if n, _ := splitInto(f[:], counters); n == len(f) {
			links[strings.TrimSpace(name)] = Traffic{
				Flow{number(f[0]), number(f[1]), number(f[2]), number(f[3])},
				Flow{number(f[8]), number(f[9]), number(f[10]), number(f[11])},
			}
		}
	}
	return links
}
