package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/tool"
)

var networkInfo = tool.Define(tool.Spec{
	Name:      "network_info",
	Summary:   "Show links, addresses, routes, DNS set-up and error counters; by section, also neighbours and firewall rules.",
	Risk:      tool.State,
	Rows:      40,
	FleetRows: 500,
	Examples: []string{
		"--section routes --match 10.2.0.7  # the routes that lead to an address",
		"--section firewall --match 5432  # the rules that name a port",
	},
}, showNetwork)

type networkQuery struct {
	Section string      `json:"section" enum:"links,routes,neighbours,dns,counters,firewall" help:"One part, in full."`
	Match   tool.Search `json:"match" help:"Text, address or port in a row."`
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
	if q.Match.Text != "" {
		rows = slices.DeleteFunc(rows, func(row R) bool { return !keep(row) })
	}
	table, err := tool.Paginate(rows, q.Page)
	return &table, err
}

// abridged keeps the start of a list, and says how much of it is left out.
func abridged(list []string, most int) []string {
	if len(list) <= most {
		return list
	}
	return append(list[:most:most], fmt.Sprintf("and %d more", len(list)-most))
}

type linkRow struct {
	Name      string        `json:"name" fleet:"key"`
	State     string        `json:"state"`
	MTU       int           `json:"mtu"`
	Master    string        `json:"master,omitempty"`
	MAC       string        `json:"mac,omitempty" fleet:"-"`
	Megabits  int64         `json:"mbps,omitempty"`
	Changes   int64         `json:"carrier_changes,omitempty" fleet:"varies"`
	Received  measure.Bytes `json:"rx"`
	Sent      measure.Bytes `json:"tx"`
	RXErrors  int64         `json:"rx_errors,omitempty" fleet:"varies"`
	TXErrors  int64         `json:"tx_errors,omitempty" fleet:"varies"`
	RXDropped int64         `json:"rx_dropped,omitempty" fleet:"varies"`
	TXDropped int64         `json:"tx_dropped,omitempty" fleet:"varies"`
	Addresses []string      `json:"addresses,omitempty"`
}

type bondRow struct {
	Name string   `json:"name" fleet:"key"`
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
