package linux

import (
	"net/netip"
	"slices"
	"strings"
)

// Resolver is how the host turns names into addresses.
type Resolver struct {
	// ResolvConf is that of /etc. Absent is set if there is none, as when it links to the file of a stopped daemon.
	ResolvConf
	Absent bool
	// Target is where /etc/resolv.conf links to, if it is a link.
	Target string
	// Upstream is the servers that systemd-resolved asks, if it has run.
	Upstream []netip.Addr
	// Order is the hosts line of nsswitch.conf, which is empty under musl.
	Order []string
	Hosts []HostsEntry
}

// ResolvConf is resolv.conf(5).
type ResolvConf struct {
	// Servers is all that are listed. The C library asks the first three, or 127.0.0.1 if there is none.
	Servers         []netip.Addr
	Search, Options []string
	// Ignored counts nameserver lines that the C library cannot read.
	Ignored int
}

// ParseResolvConf reads as glibc does: a keyword must start its line, and a carriage return spoils an address.
func ParseResolvConf(data []byte) ResolvConf {
	var c ResolvConf
	for line := range strings.Lines(string(data)) {
		var f [2]string
		splitInto(f[:], line)
		switch flush := strings.HasPrefix(line, f[0]); {
		case f[0] == "nameserver":
			if addr, err := netip.ParseAddr(f[1]); err == nil && flush {
				c.Servers = append(c.Servers, addr)
			} else {
				c.Ignored++
			}
		case !flush:
		case f[0] == "search" || f[0] == "domain":
			c.Search = strings.Fields(line)[1:]
		case f[0] == "options":
			c.Options = append(c.Options, strings.Fields(line)[1:]...)
		}
	}
	return c
}

// ParseNSSwitch reads the sources of one database, such as hosts, from nsswitch.conf.
func ParseNSSwitch(data []byte, database string) (sources []string) {
	for line := range strings.Lines(string(data)) {
		line, _, _ = strings.Cut(line, "#")
		if name, rest, _ := strings.Cut(line, ":"); strings.TrimSpace(name) == database {
			sources = strings.Fields(rest)
		}
	}
	return sources
}

// HostsEntry is one line of /etc/hosts.
type HostsEntry struct {
	Address netip.Addr
	Names   []string
}

// ParseHosts reads /etc/hosts.
func ParseHosts(data []byte) []HostsEntry {
	var entries []HostsEntry
	for line := range strings.Lines(string(data)) {
		line, _, _ = strings.Cut(line, "#")
		if f := strings.Fields(line); len(f) > 1 {
			if addr, err := netip.ParseAddr(f[0]); err == nil {
				entries = append(entries, HostsEntry{addr, f[1:]})
			}
		}
	}
	return entries
}

// Problems words what keeps this set-up from resolving names, as far as files can tell.
func (r Resolver) Problems() []string {
	var problems []string
	switch {
	case r.Absent && r.Target != "":
		problems = append(problems, "/etc/resolv.conf links to "+r.Target+", which is missing")
	case r.Absent:
		problems = append(problems, "/etc/resolv.conf is missing")
	case len(r.Servers) == 0:
		problems = append(problems, "/etc/resolv.conf names no server")
	case r.Servers[0] == netip.AddrFrom4([4]byte{127, 0, 0, 53}) && len(r.Upstream) == 0:
		problems = append(problems, "systemd-resolved lists no server to ask")
	}
	if r.Ignored > 0 {
		problems = append(problems, "/etc/resolv.conf has a nameserver line that the C library cannot read")
	}
	if len(r.Order) > 0 && !slices.Contains(r.Order, "dns") && !slices.Contains(r.Order, "resolve") {
		problems = append(problems, "the hosts line of /etc/nsswitch.conf lacks dns")
	}
	return problems
}
