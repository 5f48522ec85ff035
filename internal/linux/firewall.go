package linux

import (
	"iter"
	"slices"
	"strconv"
	"strings"
)

// Firewall is the rules that the kernel holds, whichever program put them there.
type Firewall struct {
	Chains []Chain
	Sets   []FirewallSet
}

// The ways in which rules are kept.
const (
	NFTables       = "nftables"
	IPTablesNFT    = "iptables-nft"
	IPTablesLegacy = "iptables-legacy"
)

// Chain is a list of rules.
type Chain struct {
	Backend string
	// Family is ip, ip6 or inet (both), or arp, bridge or netdev.
	Family, Table, Name string
	// Hook (such as ingress, prerouting, input or output) and Policy (accept, drop) are empty for a chain
	// that only jumps lead to. Filters tells it from a chain that translates addresses or marks packets.
	Hook, Policy string
	Filters      bool
	// Devices are the links that an ingress or egress hook is on.
	Devices []string
	// PolicyPackets met the policy. Only iptables counts them.
	PolicyPackets *int64
	Rules         []Rule
}

// Rule is one firewall rule.
type Rule struct {
	// Text is the rule in its backend's words, without its counter.
	Text string
	// Verdict is accept, drop, reject, return, jump or goto (to the chain Target), or empty for any other.
	// A queue counts as accept: its program decides, and the rest of the chain is not met.
	Verdict, Target string
	// NeedsReader marks a queue that drops its packets while no program reads it.
	NeedsReader bool
	// Packets is nil for a rule that counts none.
	Packets *int64
	// Protocols and destination Ports narrow the rule; where empty, it takes all.
	Protocols []string
	Ports     []PortRange
	// Conditions are its other matches, in its backend's words. One that only new connections meet is left out.
	Conditions []string
	// Branches, if there are any, say what an nftables rule does for each element of the set or map that it looks up.
	Branches []Rule
}

// PortRange includes both of its ends.
type PortRange struct{ From, To uint16 }

// FirewallSet is a named set or map of nftables.
type FirewallSet struct {
	Family, Table, Name string
	Elements            []string
}

// Cases yields the chain's rules in order, with its branches in place of each that has some.
func (c *Chain) Cases() iter.Seq[*Rule] {
	return func(yield func(*Rule) bool) {
		for i := range c.Rules {
			cases := c.Rules[i].Branches
			if cases == nil {
				cases = c.Rules[i : i+1]
			}
			for n := range cases {
				if !yield(&cases[n]) {
					return
				}
			}
		}
	}
}

// Queues lists the rules that need a program to read their queue.
func (f Firewall) Queues() (rules []*Rule) {
	for _, c := range f.Chains {
		for i := range c.Rules {
			if c.Rules[i].NeedsReader {
				rules = append(rules, &c.Rules[i])
			}
		}
	}
	return rules
}

// Names reports whether the rule, or one of its branches, names a port.
func (r Rule) Names(port uint16) bool {
	return slices.ContainsFunc(r.Ports, func(p PortRange) bool { return p.From <= port && port <= p.To }) ||
		slices.ContainsFunc(r.Branches, func(b Rule) bool { return b.Names(port) })
}

// Takes reports whether the rule applies to a port, given that its Conditions hold.
func (r Rule) Takes(protocol string, port uint16) bool {
	return (len(r.Protocols) == 0 || slices.Contains(r.Protocols, protocol)) && (len(r.Ports) == 0 || r.Names(port))
}

// Manager names the front end that wrote the rules, firewalld or ufw, or is empty. Asking those
// programs themselves would start a daemon or load modules.
func (f Firewall) Manager() string {
	for _, c := range f.Chains {
		switch {
		case c.Table == "firewalld" || c.Name == "INPUT_direct": // the chains of its zones are named otherwise in each version
			return "firewalld"
		case c.Name == "ufw-user-input": // the others stay behind when ufw is disabled
			return "ufw"
		}
	}
	return ""
}

// ChainID tells chains apart.
type ChainID struct{ Backend, Family, Table, Name string }

// Beside is the id of another chain in the same table.
func (c Chain) Beside(name string) ChainID { return ChainID{c.Backend, c.Family, c.Table, name} }

// ByID indexes the chains, to follow jumps.
func (f Firewall) ByID() map[ChainID]*Chain {
	index := make(map[ChainID]*Chain, len(f.Chains))
	for i, c := range f.Chains {
		index[c.Beside(c.Name)] = &f.Chains[i]
	}
	return index
}

// ParsePorts reads ports, and ranges in either backend's spelling. It fails on anything else, such as a service's name.
func ParsePorts(items []string) ([]PortRange, bool) {
	var ports []PortRange
	for _, item := range items {
		item, more, _ := strings.Cut(item, " ") // in a set, a counter, timeout or comment may follow
		first, last, isRange := strings.Cut(strings.Replace(item, ":", "-", 1), "-")
		if !isRange {
			last = first
		}
		from, err := strconv.ParseUint(first, 10, 16)
		to, err2 := strconv.ParseUint(last, 10, 16)
		if err != nil || err2 != nil || strings.HasPrefix(more, ". ") {
			return nil, false
		}
		ports = append(ports, PortRange{uint16(from), uint16(to)})
	}
	return ports, len(ports) > 0
}

// ruleWords splits a rule at spaces, but for those in quotes or braces.
func ruleWords(s string) []string {
	var words []string
	start, depth, quoted := 0, 0, false
	for i := 0; i <= len(s); i++ {
		switch {
		case i == len(s) || s[i] == ' ' && depth <= 0 && !quoted:
			if i > start {
				words = append(words, s[start:i])
			}
			start = i + 1
		case s[i] == '\\' && quoted && i+1 < len(s):
			i++
		case s[i] == '"':
			quoted = !quoted
		case s[i] == '{' && !quoted:
			depth++
		case s[i] == '}' && !quoted:
			depth--
		}
	}
	return words
}
