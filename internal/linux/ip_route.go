package linux

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
)

// Route is one next hop of a route.
type Route struct {
	To netip.Prefix
	// Kind is empty for an ordinary route, else blackhole, unreachable, prohibit or throw.
	Kind        string
	Via, Source netip.Addr
	Link        string
	Table       string
	Protocol    string
	Metric      int64
	// LinkDown marks a route that the kernel keeps though its link has no carrier. BusyBox does not tell.
	LinkDown bool
}

// MainTable is the routing table that applies where no rule names another.
const MainTable = "main"

// ParseIPRoute reads "ip route show table all", less the kernel's routes to the host itself.
func ParseIPRoute(data []byte) []Route {
	var routes []Route
	var head Route
	hops, six := 0, false
	for line := range strings.Lines(string(data)) {
		f := strings.Fields(line)
		if len(f) < 2 {
			continue
		}
		if f[0] == "nexthop" {
			if !head.To.IsValid() {
				continue
			}
			if hops++; hops == 1 {
				routes = routes[:len(routes)-1]
			}
			routes = append(routes, head.through(f))
			continue
		}
		r := parseRoute(f, six)
		six = six || r.To.Addr().Is6()
		if head, hops = (Route{}), 0; r.To.IsValid() && r.Table != "local" {
			head, routes = r, append(routes, r)
		}
	}
	return routes
}

// parseRoute is told whether the IPv6 routes, which come last, have begun: "default" names no family.
func parseRoute(f []string, six bool) Route {
	var r Route
	switch f[0] {
	case "blackhole", "unreachable", "prohibit", "throw", "local", "broadcast", "multicast", "anycast":
		r.Kind, f = f[0], f[1:]
	}
	r = r.through(f)
	r.Table, r.Protocol, r.Metric = cmp.Or(wordAfter(f, "table"), MainTable), wordAfter(f, "proto"), number(wordAfter(f, "metric"))
	r.Source, _ = netip.ParseAddr(wordAfter(f, "src"))
	const sixMetric = 1024 // the default of IPv6 alone, and BusyBox's only hint
	switch {
	case f[0] != "default":
		r.To, _ = parsePrefix(f[0])
	case six, slices.Contains(f, "pref"), r.Via.Is6() && wordAfter(f, "via") != "inet6", !r.Via.IsValid() && !r.Source.Is4() && r.Metric == sixMetric:
		r.To = netip.PrefixFrom(netip.IPv6Unspecified(), 0)
	default:
		r.To = netip.PrefixFrom(netip.IPv4Unspecified(), 0)
	}
	return r
}

func (r Route) through(f []string) Route {
	via := wordAfter(f, "via")
	if via == "inet" || via == "inet6" {
		via = wordAfter(f, via)
	}
	r.Via, _ = netip.ParseAddr(via)
	r.Link, r.LinkDown = wordAfter(f, "dev"), slices.Contains(f, "linkdown") || slices.Contains(f, "dead")
	return r
}

// RouteTo finds the route that the main table gives to an address: the longest prefix, then the lowest metric.
func RouteTo(routes []Route, to netip.Addr) (best Route, found bool) {
	to = to.Unmap().WithZone("")
	for _, r := range routes {
		if r.Table != MainTable || !r.To.Contains(to) {
			continue
		}
		if !found || r.To.Bits() > best.To.Bits() || r.To.Bits() == best.To.Bits() && r.Metric < best.Metric {
			best, found = r, true
		}
	}
	return best, found
}

// ParseIPRule reads "ip rule", less the three rules that every host has.
func ParseIPRule(data []byte) []string {
	var rules []string
	for line := range strings.Lines(string(data)) {
		switch rule := strings.Join(strings.Fields(line), " "); rule {
		case "", "0: from all lookup local", "32766: from all lookup main", "32767: from all lookup default":
		default:
			rules = append(rules, rule)
		}
	}
	return rules
}
