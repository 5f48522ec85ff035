package tools

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/tool"
)

var networkInfo = tool.Define(tool.Spec{
	Name:    "network_info",
	Summary: "Show links, addresses, routes, DNS set-up and error counters; by section, also neighbours and firewall rules.",
	Risk:    tool.State,
	Rows:    40,
	Examples: []string{
		"--section routes --match 10.2.0.7  # the routes that lead to an address",
		"--section firewall --match 5432  # the rules that name a port",
	},
}, showNetwork)

type networkQuery struct {
	Section string    `json:"section" enum:"links,routes,neighbours,dns,counters,firewall" help:"One part, in full."`
	Match   tool.Text `json:"match" help:"Text, address or port in a row."`
	tool.Page
}

// network holds the parts that were asked for. Its first table is the one that pages.
type network struct {
	Links  *tool.Table[linkRow]  `json:"links,omitempty"`
	Bonds  []bondRow             `json:"bonds,omitempty"`
	Routes *tool.Table[routeRow] `json:"routes,omitempty"`
	// AllRoutes counts them in the overview, which shows only the widest.
	AllRoutes  int                       `json:"all_routes,omitempty"`
	Rules      []string                  `json:"routing_rules,omitempty"`
	Neighbours *tool.Table[neighbourRow] `json:"neighbours,omitempty"`
	DNS        *resolverSetup            `json:"dns,omitempty"`
	Hosts      *tool.Table[hostsRow]     `json:"hosts,omitempty"`
	Stack      *stackHealth              `json:"stack,omitempty"`
	Counters   *tool.Table[counterRow]   `json:"counters,omitempty"`
	Firewall   *firewallRules            `json:"firewall,omitempty"`
}

func showNetwork(ctx context.Context, h host.Host, q networkQuery) (network, error) {
	var n network
	parts := map[string]func(context.Context, host.Host, networkQuery) error{
		"links": n.addLinks, "routes": n.addRoutes, "neighbours": n.addNeighbours, "dns": n.addDNS, "counters": n.addCounters,
		"firewall": n.addFirewall,
	}
	if q.Section != "" {
		err := parts[q.Section](ctx, h, q)
		return n, err
	}
	overview := []string{"links", "routes", "dns", "counters"}
	errs, jobs := make([]error, len(overview)), make([]func() error, len(overview))
	for i, name := range overview {
		jobs[i] = func() error { errs[i] = parts[name](ctx, h, q); return errs[i] }
	}
	if err := collect.Together(jobs...); !slices.Contains(errs, nil) {
		return n, err
	}
	for i, name := range overview {
		h.Missed(name, errs[i])
	}
	return n, nil
}

// overviewRows is enough of a list to know the host by.
const overviewRows = 12

// pageOf pages the rows that the query's text keeps.
func pageOf[R any](rows []R, q networkQuery, keep func(R) bool) (*tool.Table[R], error) {
	if q.Match != "" {
		rows = slices.DeleteFunc(rows, func(row R) bool { return !keep(row) })
	}
	table, err := tool.Paginate(rows, q.Page)
	return &table, err
}

type linkRow struct {
	Name      string        `json:"name"`
	State     string        `json:"state"`
	MTU       int           `json:"mtu"`
	Master    string        `json:"master,omitempty"`
	MAC       string        `json:"mac,omitempty"`
	Megabits  int64         `json:"mbps,omitempty"`
	Changes   int64         `json:"carrier_changes,omitempty"`
	Received  measure.Bytes `json:"rx"`
	Sent      measure.Bytes `json:"tx"`
	RXErrors  int64         `json:"rx_errors,omitempty"`
	TXErrors  int64         `json:"tx_errors,omitempty"`
	RXDropped int64         `json:"rx_dropped,omitempty"`
	TXDropped int64         `json:"tx_dropped,omitempty"`
	Addresses []string      `json:"addresses,omitempty"`
}

type bondRow struct {
	Name string   `json:"name"`
	Mode string   `json:"mode"`
	Up   []string `json:"up"`
	Down []string `json:"down,omitempty"`
}

func (n *network) addLinks(ctx context.Context, h host.Host, q networkQuery) error {
	links, bonds, err := collect.Links(ctx, h)
	if err != nil {
		return err
	}
	// A container host has hundreds of links without an address, which must not push out its own.
	var own, bare []linux.Link
	for _, l := range links {
		if !l.Loopback && slices.ContainsFunc(l.Addresses, func(a linux.Address) bool { return !a.Prefix.Addr().IsLinkLocalUnicast() }) {
			own = append(own, l)
		} else {
			bare = append(bare, l)
		}
	}
	whole := q.Section != ""
	if !whole {
		q.Limit = min(q.Limit, tool.Limit(max(len(own), overviewRows)))
	}
	page, err := pageOf(append(own, bare...), q, func(l linux.Link) bool {
		return q.Match.In(fmt.Sprint(l.Name, " ", l.State, " ", l.Master, " ", l.MAC, l.Addresses))
	})
	if err != nil {
		return err
	}
	if whole {
		h.Missed("speeds of links", collect.DescribeLinks(ctx, h, page.Rows))
	}
	n.Links = new(tool.MapRows(*page, func(l linux.Link) linkRow { return describeLink(l, whole) }))
	for _, b := range bonds {
		row := bondRow{Name: b.Name, Mode: b.Mode}
		for _, m := range b.Members {
			if m.Up {
				row.Up = append(row.Up, m.Name)
			} else {
				row.Down = append(row.Down, m.Name)
			}
		}
		n.Bonds = append(n.Bonds, row)
	}
	return nil
}

func describeLink(l linux.Link, whole bool) linkRow {
	row := linkRow{
		Name: l.Name, State: l.State, MTU: l.MTU, Master: l.Master, Megabits: l.Megabits, Changes: l.CarrierChanges,
		Received: measure.Bytes(l.Received.Bytes), Sent: measure.Bytes(l.Sent.Bytes),
		RXErrors: l.Received.Errors, TXErrors: l.Sent.Errors, RXDropped: l.Received.Dropped, TXDropped: l.Sent.Dropped,
	}
	most := 6
	if whole {
		row.MAC, most = l.MAC, 64
	}
	for _, a := range l.Addresses {
		if addr := a.Prefix.Addr(); whole || addr.Is4() || !addr.IsLinkLocalUnicast() {
			row.Addresses = append(row.Addresses, strings.TrimSpace(a.Prefix.String()+" "+a.Flaw))
		}
	}
	row.Addresses = abridged(row.Addresses, most)
	return row
}

// abridged keeps the start of a list, and says how much of it is left out.
func abridged(list []string, most int) []string {
	if len(list) <= most {
		return list
	}
	return append(list[:most:most], fmt.Sprintf("and %d more", len(list)-most))
}

type routeRow struct {
	To       string `json:"to"`
	Via      string `json:"via,omitempty"`
	Link     string `json:"link,omitempty"`
	Source   string `json:"source,omitempty"`
	Metric   int64  `json:"metric,omitempty"`
	Table    string `json:"table,omitempty"`
	Protocol string `json:"protocol,omitempty"`
	// Flaw is why the route delivers nothing.
	Flaw string `json:"flaw,omitempty"`
}

func (n *network) addRoutes(ctx context.Context, h host.Host, q networkQuery) error {
	var routes []linux.Route
	whole := q.Section != ""
	err := collect.Together(func() (err error) { routes, err = collect.Routes(ctx, h); return err }, func() error {
		if whole {
			rules, err := collect.RouteRules(ctx, h)
			h.Missed("routing rules", err)
			n.Rules = abridged(rules, 20)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if !whole {
		q.Limit, q.Cursor = overviewRows, ""
		routes = slices.DeleteFunc(routes, func(r linux.Route) bool { return r.To.Addr().Is6() && r.To.Addr().IsLinkLocalUnicast() })
	}
	// The routes to an address come as the kernel would try them; otherwise the widest lead.
	target, notAddress := netip.ParseAddr(string(q.Match))
	slices.SortStableFunc(routes, func(a, b linux.Route) int {
		width := a.To.Bits() - b.To.Bits()
		if notAddress == nil {
			width = -width
		}
		return cmp.Or(strings.Compare(otherTable(a), otherTable(b)), width)
	})
	page, err := pageOf(routes, q, func(r linux.Route) bool {
		if notAddress == nil {
			return r.To.Contains(target)
		}
		return q.Match.In(fmt.Sprint(describeRoute(r)))
	})
	n.Routes = new(tool.MapRows(*page, describeRoute))
	if !whole {
		n.AllRoutes = page.Total
	}
	return err
}

func otherTable(r linux.Route) string {
	if r.Table == linux.MainTable {
		return ""
	}
	return r.Table
}

func describeRoute(r linux.Route) routeRow {
	row := routeRow{To: r.To.String(), Link: r.Link, Metric: r.Metric, Table: otherTable(r), Protocol: r.Protocol, Flaw: r.Kind}
	if r.Via.IsValid() {
		row.Via = r.Via.String()
	}
	if r.Source.IsValid() {
		row.Source = r.Source.String()
	}
	if r.LinkDown {
		row.Flaw = "link down"
	}
	return row
}

type neighbourRow struct {
	Address string `json:"address"`
	Link    string `json:"link"`
	MAC     string `json:"mac,omitempty"`
	State   string `json:"state"`
}

func (n *network) addNeighbours(ctx context.Context, h host.Host, q networkQuery) error {
	all, err := collect.Neighbours(ctx, h)
	if err != nil {
		return err
	}
	slices.SortFunc(all, func(a, b linux.Neighbour) int { return a.Address.Compare(b.Address) })
	var silent, others []neighbourRow
	for _, e := range all {
		if row := (neighbourRow{e.Address.String(), e.Link, e.MAC, e.State}); e.Silent() {
			silent = append(silent, row)
		} else {
			others = append(others, row)
		}
	}
	n.Neighbours, err = pageOf(append(silent, others...), q, func(r neighbourRow) bool { return q.Match.In(fmt.Sprint(r)) })
	return err
}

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
	Established   int64            `json:"tcp_established"`
	Retransmitted measure.Percent  `json:"tcp_retransmitted"`
	Tracked       *trackedFlows    `json:"conntrack,omitempty"`
	Errors        map[string]int64 `json:"errors"`
}

type trackedFlows struct {
	Count int64 `json:"count"`
	Max   int64 `json:"max"`
}

type counterRow struct {
	Name  string `json:"name"`
	Value int64  `json:"value"`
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
		if c[name] != 0 || q.Match != "" {
			rows = append(rows, counterRow{name, c[name]})
		}
	}
	n.Counters, err = pageOf(rows, q, func(r counterRow) bool { return q.Match.In(r.Name) })
	return err
}
