package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/linux"
)

func degradedBonds(f *Facts) (found []Finding) {
	network, _ := f.Network()
	for _, b := range network.Bonds {
		n := &Finding{Severity: Warning, about: subject("bond " + b.Name)}
		var down []string
		for _, m := range b.Members {
			if !m.Up {
				down = append(down, m.Name)
				n.note("member", "%s is down; link failure count %d (/proc/net/bonding/%s)", m.Name, m.Failures, b.Name)
			}
		}
		if len(down) == 0 {
			continue
		}
		n.Culprit, n.Title = down[0], fmt.Sprintf("bond %s is degraded: %s down, %d of %d members up", b.Name, some(down, 4), len(b.Members)-len(down), len(b.Members))
		if len(down) == len(b.Members) {
			n.Severity, n.breaks = Critical, []subject{linkSubject(b.Name)}
		}
		n.note("mode", "%s", b.Mode).Remedy = "check the cable and the switch port of " + some(down, 4)
		found = append(found, *n.call("network_info", "section", "links"))
	}
	return found
}

func linkErrors(f *Facts) (found []Finding) {
	const dev, oneIn = "/proc/net/dev", 1000
	activity, _ := f.Activity()
	network, _ := f.Network()
	for _, l := range network.Links {
		errors := func(data []byte) int64 {
			t := linux.ParseNetDev(data)[l.Name]
			return t.Received.Errors + t.Sent.Errors
		}
		packets := func(data []byte) int64 {
			t := linux.ParseNetDev(data)[l.Name]
			return t.Received.Packets + t.Sent.Packets
		}
		total := l.Received.Errors + l.Sent.Errors
		// A tunnel counts an error for each packet to a peer that is away.
		if total == 0 || l.MAC == "" || l.State != linux.LinkUp ||
			total*oneIn < l.Received.Packets+l.Sent.Packets && activity.Counters[dev].Rate(errors) == 0 {
			continue
		}
		changes, _ := f.Trend(dev)
		for _, c := range append(slices.Clone(changes), activity.Counters[dev]) {
			if rate := c.Rate(errors); rate > 0 && rate*oneIn >= c.Rate(packets) {
				n := &Finding{Severity: Warning, Culprit: l.Name, about: subject("errors " + l.Name)}
				n.Title = fmt.Sprintf("link %s has errors: %.0f a second, among %.0f packets", l.Name, rate, c.Rate(packets))
				n.note("totals", "%d receive and %d send errors (%s)", l.Received.Errors, l.Sent.Errors, dev)
				n.Remedy = "check the cable, the transceiver and the duplex setting; ethtool -S " + l.Name + " tells the kind of error"
				found = append(found, *n.call("network_info", "section", "links"))
				break
			}
		}
	}
	return found
}

func conntrackFull(f *Facts) []Finding {
	const nearly = 90 // percent
	setting := func(name string) int64 {
		data, _ := f.File("/proc/sys/net/netfilter/nf_conntrack_" + name)
		n, _ := linux.ParseNumber(data)
		return n
	}
	used, most := setting("count"), setting("max")
	drops := f.kernelSaid(recently, func(text string) bool { return strings.Contains(text, "table full, dropping packet") })
	if most <= 0 || len(drops) == 0 && used*100 < most*nearly {
		return nil
	}
	n := &Finding{Severity: Warning, Culprit: "net.netfilter.nf_conntrack_max", about: "conntrack"}
	n.Title = fmt.Sprintf("the conntrack table is nearly full: %d of %d entries", used, most)
	if len(drops) > 0 || used >= most {
		n.Severity, n.Title = Critical, fmt.Sprintf("the conntrack table overflows, and new connections are dropped: %d of %d entries", used, most)
	}
	n.note("limit", "%s is %d", n.Culprit, most).quote(last(drops, 1)...)
	if counters, _ := f.NetCounters(); counters.Conntrack != nil {
		n.note("totals", "%d packets dropped and %d entries evicted since boot", counters.Conntrack.Dropped, counters.Conntrack.Evicted)
	}
	n.Remedy = "raise " + n.Culprit + ", or find what opens so many connections"
	return []Finding{*n.call("network_info", "section", "counters")}
}
