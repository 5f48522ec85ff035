package tools

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/tool"
)

var _ tool.Paged = (*network)(nil)

func (n *network) paged() tool.Paged {
	switch {
	case n.Links != nil:
		return n.Links
	case n.Routes != nil:
		return n.Routes
	case n.Neighbours != nil:
		return n.Neighbours
	case n.Hosts != nil:
		return n.Hosts
	case n.Counters != nil:
		return n.Counters
	case n.Firewall != nil:
		return n.Firewall
	}
	return new(tool.Table[linkRow])
}

// Page implements tool.Paged.
func (n *network) Page() tool.PageInfo { return n.paged().Page() }

// Keep implements tool.Paged.
func (n *network) Keep(rows int) { n.paged().Keep(rows) }

// Restore implements tool.Paged.
func (n *network) Restore(page tool.PageInfo) { n.paged().Restore(page) }

// Mark implements tool.Paged.
func (n *network) Mark(ending string) { n.paged().Mark(ending) }

// Lay implements tool.Layout.
func (n *network) Lay(p tool.Printer) {
	var counts []string
	if n.Links != nil {
		counts = append(counts, layCounted(p, "links", n.Links, "link", "links"))
	}
	if len(n.Bonds) > 0 {
		p.Section(tool.Plain, "bonds", "", "")
		p.Fields(n.Bonds)
	}
	if n.Routes != nil {
		routes := tool.Table[routeRow]{Rows: n.Routes.Rows, Total: max(n.Routes.Total, n.AllRoutes)}
		counts = append(counts, layCounted(p, "routes", &routes, "route", "routes"))
		if more := n.AllRoutes - len(routes.Rows); more > 0 {
			p.Line("", fmt.Sprintf("and %d more in the section routes", more))
		}
	}
	if len(n.Rules) > 0 {
		p.Section(tool.Plain, "routing rules", "", "")
		p.Fields(n.Rules)
	}
	if n.Neighbours != nil {
		counts = append(counts, layCounted(p, "neighbours", n.Neighbours, "neighbour", "neighbours"))
	}
	if n.DNS != nil {
		p.Section(tool.Plain, "dns", "", "")
		p.Fields(n.DNS)
		counts = append(counts, measure.Count(len(n.DNS.Servers), "name server", "name servers"))
	}
	if n.Hosts != nil {
		layCounted(p, "/etc/hosts", n.Hosts, "", "")
	}
	if n.Stack != nil {
		n.Stack.lay(p)
	}
	if n.Counters != nil {
		counts = append(counts, layCounted(p, "counters", n.Counters, "counter", "counters"))
	}
	if n.Firewall != nil {
		counts = append(counts, n.Firewall.lay(p))
	}
	p.Headline(strings.Join(counts, ", "))
}

// layCounted returns the table's part of the headline.
func layCounted[R any](p tool.Printer, label string, t *tool.Table[R], one, many string) string {
	if t.Total == 0 && len(t.Rows) == 0 {
		label += ": none"
	}
	p.Section(tool.Plain, label, "", "")
	p.Fields(t.Rows)
	return measure.Count(t.Total, one, many)
}

func (s *stackHealth) lay(p tool.Printer) {
	p.Section(tool.Plain, "stack", "", "")
	p.Line("tcp", fmt.Sprintf("%d established; %s of segments retransmitted since boot", s.Established, s.Retransmitted))
	if t := s.Tracked; t != nil {
		p.Line("conntrack", fmt.Sprintf("%d of %d (%s)", t.Count, t.Max, measure.Share(t.Count, t.Max)))
	}
	var errs []string
	for _, name := range slices.Sorted(maps.Keys(s.Errors)) {
		errs = append(errs, fmt.Sprint(name, " ", s.Errors[name]))
	}
	p.Line("errors", cmp.Or(strings.Join(errs, ", "), "none")+" since boot")
}
