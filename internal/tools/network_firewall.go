package tools

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/tool"
)

// firewallRules is the firewall section of network_info.
type firewallRules struct {
	Manager string `json:"manager,omitempty"`
	// Drops are the chains that drop whatever no rule accepts.
	Drops []string `json:"default_drop"`
	// Idle counts the jumps to empty chains that are left out.
	Idle int `json:"jumps_to_empty_chains,omitempty"`
	tool.Table[ruleRow]
	Sets []setRow `json:"sets,omitempty"`
}

type ruleRow struct {
	Backend string `json:"backend"`
	// Chain is the family, the table and the chain's name.
	Chain    string `json:"chain" fleet:"key"`
	Hook     string `json:"hook,omitempty"`
	Policy   string `json:"policy,omitempty"`
	Position int    `json:"position" fleet:"varies"`
	Packets  *int64 `json:"packets" fleet:"varies"`
	Rule     string `json:"rule" fleet:"line"`
}

type setRow struct {
	Name     string   `json:"name"`
	Size     int      `json:"size"`
	Elements []string `json:"elements"`
}

func (n *network) addFirewall(ctx context.Context, h host.Host, q networkQuery) error {
	f, err := collect.Firewall(ctx, h)
	if err != nil {
		return err
	}
	shown := &firewallRules{Manager: f.Manager()}
	slices.SortStableFunc(f.Chains, func(a, b linux.Chain) int { return chainRank(a) - chainRank(b) })
	chains := f.ByID()
	port, notPort := strconv.ParseUint(string(q.Match.Text), 10, 16)
	var rows []ruleRow
	for _, c := range f.Chains {
		name := c.Family + " " + c.Table + " " + c.Name
		if drops, packets := dropsByDefault(c); drops {
			shown.Drops = append(shown.Drops, name+packetCount(packets))
		}
		for i, r := range c.Rules {
			namesPort := notPort == nil && r.Names(uint16(port))
			if target := chains[c.Beside(r.Target)]; r.Verdict == "jump" && target != nil && len(target.Rules) == 0 {
				shown.Idle++
			} else if namesPort || q.Match.In(name+" "+r.Text) {
				rows = append(rows, ruleRow{c.Backend, name, c.Hook, c.Policy, i + 1, r.Packets, r.Text})
			}
		}
	}
	if shown.Table, err = tool.Paginate(rows, q.Page); err != nil {
		return err
	}
	for _, s := range f.Sets {
		elements := slices.DeleteFunc(slices.Clone(s.Elements), func(e string) bool { return !q.Match.In(e) })
		if len(elements) == 0 && slices.ContainsFunc(shown.Rows, func(r ruleRow) bool { return slices.Contains(strings.Fields(r.Rule), "@"+s.Name) }) {
			elements = s.Elements
		}
		if len(elements) > 0 || q.Match.Text == "" {
			shown.Sets = append(shown.Sets, setRow{s.Family + " " + s.Table + " @" + s.Name, len(s.Elements), abridged(elements, 8)})
		}
	}
	n.Firewall = shown
	return nil
}

// dropsByDefault is true of a policy, or of a last rule that does a policy's work, as firewalld's does.
func dropsByDefault(c linux.Chain) (drops bool, packets *int64) {
	if c.Hook == "" {
		return false, nil
	}
	if len(c.Rules) > 0 {
		last := c.Rules[len(c.Rules)-1]
		if (last.Verdict == "drop" || last.Verdict == "reject") && len(last.Conditions)+len(last.Protocols)+len(last.Ports) == 0 {
			return true, last.Packets
		}
	}
	return c.Policy == "drop", c.PolicyPackets
}

func packetCount(packets *int64) string {
	if packets == nil {
		return ""
	}
	return " (" + measure.Count(int(*packets), "packet", "packets") + ")"
}

// chainRank puts first what the operator told ufw or firewalld, which their own rules would bury, and then
// the chains that filter what comes in.
func chainRank(c linux.Chain) int {
	name, zoned := strings.CutPrefix(c.Name, "filter_IN_")
	switch {
	case strings.HasSuffix(c.Name, "-user-input"), strings.HasSuffix(c.Name, "-user-output"), strings.HasSuffix(c.Name, "-user-forward"),
		slices.Contains([]string{"INPUT_ZONES", "INPUT_POLICIES", "INPUT_dispatch"}, strings.TrimPrefix(c.Name, "filter_")),
		zoned && !strings.HasPrefix(name, "policy_") && (strings.HasSuffix(name, "_allow") || strings.HasSuffix(name, "_deny")):
		return 0
	case c.Hook == "input" && c.Filters:
		return 1
	case c.Table == "nat", c.Table == "mangle", strings.HasPrefix(c.Name, "nat_"), strings.HasPrefix(c.Name, "mangle_"), c.Hook != "" && !c.Filters:
		return 4
	case c.Hook != "":
		return 2
	}
	return 3
}

// lay returns the headline.
func (f *firewallRules) lay(p tool.Printer) string {
	if f.Manager != "" {
		p.Line("managed by", f.Manager)
	}
	p.Line("default drop", cmp.Or(strings.Join(f.Drops, ", "), "in no chain"))
	if f.Idle > 0 {
		p.Line("left out", measure.Count(f.Idle, "jump to an empty chain", "jumps to empty chains"))
	}
	for i, r := range f.Rows {
		if i == 0 || r.Chain != f.Rows[i-1].Chain || r.Backend != f.Rows[i-1].Backend {
			title := r.Chain
			if r.Hook != "" {
				title += ": hook " + r.Hook + ", policy " + r.Policy
			}
			p.Section(tool.Plain, "chain", title, r.Backend)
		}
		p.Line(strconv.Itoa(r.Position), r.Rule+packetCount(r.Packets))
	}
	if len(f.Sets) > 0 {
		p.Section(tool.Plain, "sets", "", "")
		p.Fields(f.Sets)
	}
	return measure.Count(f.Total, "firewall rule", "firewall rules")
}
