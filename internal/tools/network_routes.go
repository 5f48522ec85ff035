package tools

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/tool"
)

type routeRow struct {
	To       string `json:"to" fleet:"key"`
	Via      string `json:"via,omitempty"`
	Link     string `json:"link,omitempty"`
	Source   string `json:"source,omitempty"`
	Metric   int64  `json:"metric,omitempty"`
	Table    string `json:"table,omitempty" fleet:"key"`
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
	target, notAddress := netip.ParseAddr(string(q.Match.Text))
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
