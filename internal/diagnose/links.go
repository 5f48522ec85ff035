package diagnose

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/linux"
)

// NetworkFacts are the facts of the network's rules.
type NetworkFacts struct {
	Network     Fact[Network]
	Routes      Fact[[]linux.Route]
	Resolver    Fact[linux.Resolver]
	Firewall    Fact[linux.Firewall]
	NetCounters Fact[linux.NetCounters]
	UnixSockets Fact[[]linux.Socket]
	Backlogs    Fact[map[int64]int64] // of TCP listeners, by inode
}

// Network is the links of our own namespace.
type Network struct {
	Links []linux.Link
	Bonds []linux.Bond
}

func linkRules() []Rule {
	return []Rule{
		{"link.down", "A link that has an address is switched off or has no carrier. It is info if it was never up and nothing is seen to need it; an idle bridge or tunnel is passed over.", linksDown},
		{"route.missing", "A program cannot reach an address to which there is no route, or whose route discards traffic.", missingRoutes},
		{"route.no_answer", "A program logs \"no route to host\" for an address that has a route: the peer or the gateway does not answer.", silentPeers},
		{"link.bond_degraded", "A member of a bond is down.", degradedBonds},
		{"link.errors", "A link counts new errors, on at least one packet in a thousand.", linkErrors},
		{"net.conntrack_full", "The connection tracking table is 90% full, or the kernel has just dropped packets for want of room in it.", conntrackFull},
	}
}

func linkSubject(name string) subject { return subject("link " + name) }

// routable lists the addresses that someone gave a link.
func routable(l linux.Link) (prefixes []netip.Prefix) {
	for _, a := range l.Addresses {
		if !a.Prefix.Addr().IsLinkLocalUnicast() {
			prefixes = append(prefixes, a.Prefix)
		}
	}
	return prefixes
}

// farAttempts lists the failed connections to other hosts. Some clients, such as curl, word every failure as a refusal.
func (f *Facts) farAttempts() []*attempt {
	return slices.DeleteFunc(slices.Clone(f.attempts()), func(a *attempt) bool {
		if !a.addr.IsValid() {
			return a.line.Errno != errUnreachable
		}
		return f.isHere(a.destination)
	})
}

func linksDown(f *Facts) (found []Finding) {
	network, _ := f.Network()
	for _, l := range network.Links {
		prefixes := routable(l)
		if l.State == linux.LinkUp || len(prefixes) == 0 && !l.Loopback {
			continue
		}
		routes, _ := f.Routes()
		cut := slices.DeleteFunc(f.farAttempts(), func(a *attempt) bool {
			r, routed := linux.RouteTo(routes, a.addr)
			return a.addr.IsValid() && !onNetwork(l, a.addr) && (!routed || r.Link != l.Name)
		})
		needed := l.Loopback || len(cut) > 0 ||
			slices.ContainsFunc(routes, func(r linux.Route) bool { return r.Link == l.Name && r.Via.IsValid() }) ||
			slices.ContainsFunc(f.listeners(), func(s linux.Socket) bool {
				return s.Protocol == "tcp" && s.Local.Port() != 53 && slices.ContainsFunc(prefixes, func(p netip.Prefix) bool { return p.Addr() == s.Local.Addr() })
			})
		// A bridge has no carrier while no container or guest runs, and a tunnel while its program rests.
		if bridge, known := f.Stat("/sys/class/net/" + l.Name + "/bridge"); !needed && (!known || bridge.Err == nil || l.MAC == "") {
			continue
		}
		n := &Finding{Severity: Info, Culprit: l.Name, about: linkSubject(l.Name)}
		// A link that was switched on, now or before, was meant to work.
		ups, _ := f.File("/sys/class/net/" + l.Name + "/carrier_up_count")
		if times, _ := linux.ParseNumber(ups); needed || l.State == linux.LinkNoCarrier || times > 0 || l.Received.Packets > 0 {
			n.Severity = Warning
		}
		n.Title, n.Remedy = "link "+l.Name+" is down: it has no carrier", "check the cable, the switch port or the other end of the link"
		if l.State == linux.LinkDown {
			n.Title, n.Remedy = "link "+l.Name+" is down: it was switched off", "if it is needed, bring it up (ip link set "+l.Name+" up) and restore its routes"
		}
		for _, p := range prefixes[:min(len(prefixes), 3)] {
			n.note("address", "%s, so %s cannot be reached through it", p, p.Masked())
		}
		if len(cut) > 0 {
			n.Severity = Critical
		}
		for _, a := range cut {
			n.breaks, a.inferred = append(n.breaks, routeSubject(a.addr)), a.inferred || !a.addr.IsValid()
		}
		found = append(found, f.withVictims(n.call("network_info", "section", "links"), cut)...)
	}
	return found
}

func routeSubject(to netip.Addr) subject { return subject("route " + to.String()) }

// byAddress groups attempts, in the order of their addresses.
func byAddress(attempts []*attempt) (groups [][]*attempt) {
	found := map[netip.Addr][]*attempt{}
	for _, a := range attempts {
		found[a.addr] = append(found[a.addr], a)
	}
	for _, addr := range slices.SortedFunc(maps.Keys(found), netip.Addr.Compare) {
		groups = append(groups, found[addr])
	}
	return groups
}

// discarded lists the errors that name an address whose route discards traffic. The kernel reports
// those as an invalid argument or a denial, which do not look like the network's.
func (f *Facts) discarded() (found []*attempt) {
	for _, t := range f.troubles() {
		for _, l := range t.lately(errDenied, errInvalid) {
			if len(l.paths("")) > 0 {
				continue
			}
			routes, _ := f.Routes()
			if !slices.ContainsFunc(routes, func(r linux.Route) bool { return r.Kind == "blackhole" || r.Kind == "prohibit" }) {
				return nil
			}
			to, inferred := f.destinations(l.Text), false
			if len(to) == 0 {
				to, inferred = f.likelyDestinations(t), true
			}
			if i := slices.IndexFunc(to, func(d destination) bool { r, _ := linux.RouteTo(routes, d.addr); return r.Kind != "" }); i >= 0 {
				found = append(found, &attempt{t, l, len(t.Lines), to[i], inferred})
				break
			}
		}
	}
	return found
}

func missingRoutes(f *Facts) (found []Finding) {
	for _, group := range byAddress(append(f.farAttempts(), f.discarded()...)) {
		routes, known := f.Routes()
		if !known {
			return nil
		}
		a := group[0]
		to := a.addr
		if !to.IsValid() { // then only a missing default route can be told
			to = netip.IPv4Unspecified()
		}
		r, routed := linux.RouteTo(routes, to)
		otherTable := slices.ContainsFunc(routes, func(r linux.Route) bool { return r.Table != linux.MainTable && r.Kind == "" && r.To.Contains(to) })
		// A host without IPv6 tries such addresses, and falls back.
		if f.behindDownLink(to) || routed && r.Kind == "" || otherTable || !slices.ContainsFunc(group, (*attempt).lasting) || to.Is6() && a.by.Plight == complaining {
			continue
		}
		n := &Finding{Severity: Critical, Culprit: to.String(), about: routeSubject(a.addr), because: []subject{routeSubject(a.addr)}}
		n.Title = fmt.Sprintf("there is no route to %s, which %s %sneeds", destination{name: a.name, addr: a.addr}, a.by.Name, likely(a.inferred))
		n.Remedy = "add a route to that network, or a default route, and make it permanent in the network's configuration"
		if routed {
			n.note("route", "%s %s", r.Kind, r.To).Remedy = "if it is a mistake, delete the route " + r.Kind + " " + r.To.String()
		} else {
			n.note("routes", "no default route; %s", wordRoutes(routes, to.Is4()))
		}
		if !a.addr.IsValid() {
			n.Culprit, n.Title = "default route", "there is no default route, which "+a.by.Name+" likely needs"
		}
		f.noteHostsEntry(n, a)
		found = append(found, f.withVictims(n.call("network_info", "section", "routes"), group)...)
	}
	return found
}

// behindDownLink reports whether an address is on the network of a link that is down, which is then the cause.
func (f *Facts) behindDownLink(addr netip.Addr) bool {
	n, _ := f.Network()
	return slices.ContainsFunc(n.Links, func(l linux.Link) bool { return l.State != linux.LinkUp && onNetwork(l, addr) })
}

func onNetwork(l linux.Link, addr netip.Addr) bool {
	return slices.ContainsFunc(routable(l), func(p netip.Prefix) bool { return p.Contains(addr) })
}

func wordRoutes(routes []linux.Route, four bool) string {
	var words []string
	for _, r := range routes {
		if r.Table == linux.MainTable && r.Kind == "" && r.To.Addr().Is4() == four {
			words = append(words, r.To.String()+" on "+r.Link)
		}
	}
	if len(words) == 0 {
		return "no other route either"
	}
	return "only " + some(words, 5)
}

// noteHostsEntry points to a line of /etc/hosts, which may be what is out of date.
func (f *Facts) noteHostsEntry(n *Finding, a *attempt) {
	r, _ := f.Resolver()
	for _, entry := range r.Hosts {
		if entry.Address == a.addr {
			n.note("name", "/etc/hosts gives %s for %s", a.addr, strings.Join(entry.Names, " "))
			n.Remedy += "; or correct /etc/hosts, if the address is out of date"
			return
		}
	}
}

func silentPeers(f *Facts) (found []Finding) {
	for _, group := range byAddress(f.farAttempts()) {
		a := group[0]
		routes, _ := f.Routes()
		r, routed := linux.RouteTo(routes, a.addr)
		// An address that was pinned by hand is worth a word whatever the error.
		_, pinned := f.addressOf(a.name)
		if !routed || r.Kind != "" || a.line.Errno != errUnreachable && !pinned || !a.lasting() {
			continue
		}
		n := &Finding{Severity: Warning, Culprit: a.addr.String(), about: routeSubject(a.addr), because: []subject{routeSubject(a.addr)}}
		n.Title = fmt.Sprintf("%s does not answer %s", a.destination, a.by.Name)
		n.note("route", "%s on %s", r.To, r.Link).Remedy = "check that the peer is up and has this address"
		if r.Via.IsValid() {
			n.note("gateway", "%s", r.Via).Remedy += ", and that the gateway is right"
		}
		f.noteHostsEntry(n, a)
		found = append(found, f.withVictims(n.call("network_info", "section", "neighbours"), group)...)
	}
	return found
}
