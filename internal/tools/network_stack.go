package tools

import (
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/measure"
)

type resolverSetup struct {
	Problems []string `json:"problems,omitempty"`
	Servers  []string `json:"servers"`
	Upstream []string `json:"upstream,omitempty"`
	Search   []string `json:"search,omitempty"`
	Options  []string `json:"options,omitempty"`
	Order    string   `json:"order,omitempty"`
	Target   string   `json:"file,omitempty"`
}

type hostsRow struct {
	Address string   `json:"address"`
	Names   []string `json:"names"`
}

func (n *network) addDNS(ctx context.Context, h host.Host, q networkQuery) error {
	r, err := collect.Resolver(ctx, h)
	if err != nil {
		return err
	}
	texts := func(addresses []netip.Addr) (list []string) {
		for _, a := range addresses {
			list = append(list, a.String())
		}
		return list
	}
	n.DNS = &resolverSetup{r.Problems(), texts(r.Servers), texts(r.Upstream), r.Search, r.Options, strings.Join(r.Order, " "), r.Target}
	if q.Section == "" {
		return nil
	}
	rows := make([]hostsRow, len(r.Hosts))
	for i, e := range r.Hosts {
		rows[i] = hostsRow{e.Address.String(), e.Names}
	}
	n.Hosts, err = pageOf(rows, q, func(r hostsRow) bool { return q.Match.In(fmt.Sprint(r)) })
	return err
}

// stackHealth is the counters that tell of trouble, since boot.
type stackHealth struct {
	Established   int64            `json:"tcp_established" fleet:"varies"`
	Retransmitted measure.Percent  `json:"tcp_retransmitted"`
	Tracked       *trackedFlows    `json:"conntrack,omitempty"`
	Errors        map[string]int64 `json:"errors"`
}

type trackedFlows struct {
	Count int64 `json:"count" fleet:"varies"`
	Max   int64 `json:"max"`
}

type counterRow struct {
	Name  string `json:"name"`
	Value int64  `json:"value" fleet:"varies"`
}

// troubleCounters are those that stay at zero while nothing is lost.
const troubleCounters = `TcpRetransSegs TcpAttemptFails TcpEstabResets TcpInErrs TcpExtTCPTimeouts TcpExtListenOverflows
	TcpExtListenDrops TcpExtSyncookiesSent TcpExtTCPReqQFullDrop TcpExtTCPBacklogDrop TcpExtTCPAbortOnMemory TcpExtTCPMemoryPressures
	TcpExtTCPTimeWaitOverflow TcpExtIPReversePathFilter UdpInErrors UdpRcvbufErrors UdpSndbufErrors UdpNoPorts Udp6InErrors
	Udp6RcvbufErrors IpOutNoRoutes IpInHdrErrors IpInDiscards IpOutDiscards IpFragFails IpReasmFails Ip6InDiscards SoftnetDropped
	ConntrackDropped ConntrackEvicted`

func (n *network) addCounters(ctx context.Context, h host.Host, q networkQuery) error {
	stack, err := collect.NetCounters(ctx, h)
	if err != nil {
		return err
	}
	c := stack.Counters
	n.Stack = &stackHealth{Established: c["TcpCurrEstab"], Retransmitted: measure.Share(c["TcpRetransSegs"], c["TcpOutSegs"]), Errors: map[string]int64{}}
	if t := stack.Conntrack; t != nil {
		n.Stack.Tracked, c["ConntrackDropped"], c["ConntrackEvicted"] = &trackedFlows{t.Count, t.Max}, t.Dropped, t.Evicted
	}
	for name := range strings.FieldsSeq(troubleCounters) {
		if c[name] > 0 {
			n.Stack.Errors[name] = c[name]
		}
	}
	if q.Section == "" {
		return nil
	}
	var rows []counterRow
	for _, name := range slices.Sorted(maps.Keys(c)) {
		if c[name] != 0 || q.Match.Text != "" {
			rows = append(rows, counterRow{name, c[name]})
		}
	}
	n.Counters, err = pageOf(rows, q, func(r counterRow) bool { return q.Match.In(r.Name) })
	return err
}
