package linux

import (
	"net/netip"
	"slices"
	"strings"
)

// Neighbour is one entry of the ARP or IPv6 neighbour table.
type Neighbour struct {
	Address netip.Addr
	Link    string
	MAC     string
	State   string // reachable, stale, delay, probe, permanent, incomplete, failed
}

// Silent reports whether the neighbour was asked for and has not answered.
func (n Neighbour) Silent() bool { return n.State == "failed" || n.State == "incomplete" }

// ParseIPNeighbour reads "ip neigh".
func ParseIPNeighbour(data []byte) []Neighbour {
	var all []Neighbour
	for line := range strings.Lines(string(data)) {
		f := strings.Fields(line)
		if len(f) < 3 {
			continue
		}
		addr, err := netip.ParseAddr(f[0])
		if err != nil {
			continue
		}
		n := Neighbour{Address: addr, Link: wordAfter(f, "dev"), MAC: wordAfter(f, "lladdr")}
		for _, state := range []string{"REACHABLE", "STALE", "DELAY", "PROBE", "PERMANENT", "NOARP", "INCOMPLETE", "FAILED"} {
			if slices.Contains(f[3:], state) {
				n.State = strings.ToLower(state)
			}
		}
		all = append(all, n)
	}
	return all
}
