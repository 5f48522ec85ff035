package diagnose

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/auscult/auscult/internal/linux"
)

func firewallRules() []Rule {
	return []Rule{
		{"firewall.blocks", "A rule of nftables or iptables stops new connections to a listener. A default policy, a list of allowed sources and " +
			"a rule that has met no packet are info, unless the port was asked about or a client complains.", firewallBlocks},
	}
}

// block is where the firewall stops a new connection.
type block struct {
	chain *linux.Chain
	// rule is nil for the chain's policy.
	rule *linux.Rule
	// aimed means that a rule on the way names the port; else the port is just not among those allowed.
	aimed bool
	// some means that only some clients are stopped.
	some bool
}

// packet opens a connection to a listener.
type packet struct {
	to linux.Socket
	// link is where it arrives.
	link string
}

// journey is a packet's way through one base chain.
type journey struct {
	packet
	chains map[linux.ChainID]*linux.Chain
	steps  int
	// spared means that some clients were let through, and partial is the first rule that stops only some.
	spared  bool
	partial *block
}

// blockOf follows a packet through every chain that filters it. Each of them must let it pass.
func blockOf(fw linux.Firewall, p packet) (found *block) {
	chains := fw.ByID()
	for i := range fw.Chains {
		c := &fw.Chains[i]
		if !c.Filters || !p.enters(c) {
			continue
		}
		j := journey{packet: p, chains: chains}
		b, decided := j.through(c, false, false)
		if !decided && c.Policy == "drop" {
			b = &block{chain: c, some: j.spared}
		}
		if b != nil && !b.some {
			return b
		}
		for _, b := range []*block{b, j.partial} {
			if found == nil {
				found = b
			}
		}
	}
	return found
}

// enters reports whether a chain's hook lies on the packet's way.
func (p packet) enters(c *linux.Chain) bool {
	family := "ip"
	if addr := p.to.Local.Addr(); addr.Is6() && !addr.IsUnspecified() {
		family = "ip6"
	}
	return slices.Contains([]string{family, "inet", "netdev"}, c.Family) &&
		(c.Hook == "prerouting" || c.Hook == "input" || c.Hook == "output" && p.link == "lo" || c.Hook == "ingress" && p.on(c.Devices))
}

// on reports whether the packet arrives by one of some links, whose names may end in a wildcard.
func (p packet) on(links []string) bool {
	return slices.ContainsFunc(links, func(name string) bool {
		prefix := strings.TrimRight(name, "+*")
		return name == p.link || prefix != name && strings.HasPrefix(p.link, prefix)
	})
}

// through walks a chain. Under maybe, only some clients come this way.
func (j *journey) through(c *linux.Chain, aimed, maybe bool) (_ *block, decided bool) {
	const mostSteps = 100_000
	for r := range c.Cases() {
		if j.steps++; j.steps > mostSteps {
			return nil, true
		}
		fit := j.meets(r)
		if fit == never {
			continue
		}
		aimed, some := aimed || len(r.Ports) > 0, maybe || fit == sometimes
		switch r.Verdict {
		case "accept", "return":
			if fit == always {
				j.spared = j.spared || maybe && r.Verdict == "accept"
				return nil, r.Verdict == "accept"
			}
			j.spared = true
		case "drop", "reject":
			b := &block{c, r, aimed, some || j.spared}
			if fit == always && !maybe {
				return b, true
			}
			if j.partial == nil && aimed {
				j.partial = b
			}
		case "jump", "goto":
			if next := j.chains[c.Beside(r.Target)]; next != nil {
				if b, decided := j.through(next, aimed, some); !some && (decided || r.Verdict == "goto") {
					return b, decided
				}
			} else { // a chain that is written inside the rule, and may accept
				j.spared = true
			}
		}
	}
	return nil, false
}

// fit is how often a rule applies to packets that differ only in their source.
type fit int

const (
	never fit = iota
	sometimes
	always
)

// comparisons gives the range of ports that nft's <= or >= takes, or that its < or > leaves.
var comparisons = map[string]string{"<=": "0-N", ">=": "N-65535", "<": "N-65535", ">": "0-N"}

func (p packet) meets(r *linux.Rule) fit {
	if !r.Takes(p.to.Protocol, p.to.Local.Port()) {
		return never
	}
	// Both syntaxes put a keyword before its value, and differ in where the negation stands.
	words := strings.Fields(strings.NewReplacer(`"`, "", ", ", ",", "{ ", "", " }", "").Replace(strings.Join(r.Conditions, " ")))
	result := always
	for len(words) > 0 {
		negated := words[0] == "!"
		if negated || slices.Contains([]string{"ip", "ip6", "meta", "ct", "tcp", "udp", "th"}, words[0]) {
			words = words[1:]
		}
		if len(words) > 2 && (words[1] == "!=" || words[0] == "state" && words[1] == "!") {
			negated, words = true, append([]string{words[0]}, words[2:]...)
		}
		if len(words) > 2 && words[0] == "dport" && comparisons[words[1]] != "" {
			ports := strings.Replace(comparisons[words[1]], "N", words[2], 1)
			negated, words = len(words[1]) == 1, append([]string{words[0], ports}, words[3:]...)
		}
		if len(words) < 2 || words[1] == "." || words[1][0] == '@' && !strings.HasSuffix(words[0], "addr") { // joined fields, or a set that was not spelt out
			return sometimes
		}
		var holds bool
		switch values := strings.Split(words[1], ","); words[0] {
		case "-i", "-o", "iif", "oif", "iifname", "oifname":
			holds = p.on(values)
		case "--ctstate", "--state", "state":
			holds = slices.Contains(values, "NEW") || slices.Contains(values, "new")
		case "status", "icmp", "icmpv6", "--icmp-type", "--sport", "--sports", "sport", "--rt-type":
		case "dport", "--dport", "--dports": // negated or compared, or it would be among the rule's ports
			ports, ok := linux.ParsePorts(values)
			if !ok {
				return sometimes
			}
			holds = linux.Rule{Ports: ports}.Names(p.to.Local.Port())
		case "--dst-type":
			holds = slices.Contains(values, "LOCAL")
		case "-d", "daddr":
			if holds = !containsAny(words[1], "127.0.0.0/8", "::1", "224.0.0.", "239.255.") || p.link == "lo"; holds {
				result = min(result, addressed(r))
			}
		case "-s", "saddr":
			if strings.HasPrefix(words[1], "127.") || words[1] == "::1" {
				holds = p.link == "lo"
			} else {
				holds, result = !negated, sometimes
			}
		default:
			return sometimes
		}
		if holds == negated {
			return never
		}
		words = words[2:]
	}
	return result
}

// addressed takes a rule for one address and one port to be meant for the listener on that port.
func addressed(r *linux.Rule) fit {
	if len(r.Ports) > 0 {
		return always
	}
	return sometimes
}

// packets is how many the block has stopped, if it counts.
func (b *block) packets() *int64 {
	if b.rule != nil {
		return b.rule.Packets
	}
	return b.chain.PolicyPackets
}

func (b *block) String() string {
	text := "policy drop, and no rule accepts the port"
	if b.rule != nil {
		text = b.rule.Text
	}
	text = fmt.Sprintf("%s (%s, table %s %s, chain %s)", clip(text, 200), b.chain.Backend, b.chain.Family, b.chain.Table, b.chain.Name)
	if n := b.packets(); n != nil {
		return fmt.Sprintf("%s; %d packets so far", text, *n)
	}
	return text
}

// waysIn lists the links on which a listener can be called, the outer ones first.
func (f *Facts) waysIn(s linux.Socket) (links []string) {
	n, _ := f.Network()
	for _, l := range n.Links {
		if !l.Loopback && l.State == linux.LinkUp && !s.Local.Addr().IsLoopback() && len(routable(l)) > 0 && len(links) < 4 {
			links = append(links, l.Name)
		}
	}
	return append(links, "lo")
}

func firewallBlocks(f *Facts) (found []Finding) {
	fw, _ := f.Firewall()
	if len(fw.Chains) == 0 {
		return nil
	}
	const mostListeners = 200
	var closed []string
	var policy *block
	listeners := f.listeners()
	for _, s := range listeners[:min(len(listeners), mostListeners)] {
		port := int(s.Local.Port())
		b, link := f.firstBlock(fw, s)
		if b == nil {
			continue
		}
		// A client on this host shows only that loopback is closed.
		var stopped []*attempt
		if blockOf(fw, packet{s, "lo"}) != nil {
			stopped = f.attemptsOn(port)
		}
		asked, hit := slices.Contains(f.askedPorts(), port), b.packets() == nil || *b.packets() > 0
		severity := Info
		switch {
		case len(stopped) > 0:
			severity = Critical
		case asked && (!b.some || hit && f.Port != 0), b.aimed && !b.some && hit:
			severity = Warning
		case !asked && !b.aimed:
			if text := strconv.Itoa(port); s.Protocol == "tcp" && hit && !b.some && !slices.Contains(closed, text) {
				closed, policy = append(closed, text), b
			}
			continue
		case !asked && b.some && !hit:
			continue
		}
		n := f.aboutPort(s, severity)
		if n.because = nil; severity == Info {
			n.about, n.concerns = subject(fmt.Sprint("firewall ", port)), append(n.concerns, n.about)
		}
		verb, whom := "drops", "traffic"
		if b.rule != nil && b.rule.Verdict == "reject" {
			verb = "rejects"
		}
		if b.some {
			whom = "some clients' traffic"
		}
		n.Title = fmt.Sprintf("the firewall %s %s to port %d, where %s listens", verb, whom, port, f.listenerOf(s))
		n.note("rule", "%s", b).note("listener", "%s %s, called through %s", s.Protocol, s.Local, link)
		n.Remedy = "if the port should be open, remove the rule or accept the port ahead of it"
		if b.rule == nil {
			n.Remedy = "if the port should be open, add a rule that accepts it"
		}
		if manager := fw.Manager(); manager != "" {
			n.Remedy += ", through " + manager
		}
		found = append(found, f.withVictims(n.call("network_info", "section", "firewall"), stopped)...)
	}
	if len(closed) > 0 {
		n := &Finding{Severity: Info, Culprit: closed[0], Title: "the firewall allows no traffic from other hosts to listening port " + some(closed, 8)}
		n.note("rule", "%s", policy).Remedy = "if one of them should be open, add a rule that accepts it"
		found = append(found, *n.call("network_info", "section", "firewall"))
	}
	return found
}

// firstBlock finds what stops a listener's clients. A port that is open on one outer link is closed to some only.
func (f *Facts) firstBlock(fw linux.Firewall, s linux.Socket) (found *block, where string) {
	open := false
	for _, link := range f.waysIn(s) {
		if b := blockOf(fw, packet{s, link}); b == nil {
			open = open || link != "lo"
		} else if found == nil {
			found, where = b, link
		}
	}
	if found != nil && open && !found.aimed {
		found.some = true
	}
	return found, where
}

// translates reports whether an address translation takes a port's traffic elsewhere, as to a container.
func (f *Facts) translates(port int) bool {
	fw, _ := f.Firewall()
	return slices.ContainsFunc(fw.Chains, func(c linux.Chain) bool {
		return slices.ContainsFunc(c.Rules, func(r linux.Rule) bool {
			return len(r.Ports) > 0 && r.Takes("tcp", uint16(port)) && containsAny(strings.ToLower(r.Text), "dnat", "redirect")
		})
	})
}
