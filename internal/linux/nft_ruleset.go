package linux

import (
	"cmp"
	"slices"
	"strings"
)

// ParseNFTRuleset reads "nft list ruleset". Its text, unlike its JSON, is what operators write and recognise.
// nft indents by nesting, and lists a table's sets and counters before its chains.
func ParseNFTRuleset(data []byte) Firewall {
	var p nftParser
	for line := range strings.Lines(string(data)) {
		text := strings.TrimSpace(line)
		switch depth := len(line) - len(strings.TrimLeft(line, "\t")); {
		case text == "":
		case depth == 0:
			var f [3]string
			if splitInto(f[:], text); f[0] == "table" {
				p.family, p.table, p.ports, p.counters = f[1], f[2], map[string][]PortRange{}, Counters{}
				p.dormant, p.elements = false, map[string][]string{}
			}
		case p.table == "":
		case depth == 1:
			p.object(text)
		case p.kind == "chain":
			p.statement(withBlanksMarked(strings.Trim(line, "\t\n")))
		case p.kind == "counter" && strings.HasPrefix(text, "packets "):
			p.counters[p.name] = number(strings.Fields(text)[1])
		case (p.kind == "set" || p.kind == "map") && (depth > 2 || strings.HasPrefix(text, "elements = ")):
			set := &p.Sets[len(p.Sets)-1]
			set.Elements = append(set.Elements, nftItems(strings.TrimPrefix(text, "elements = "))...)
		}
	}
	return p.Firewall
}

type nftParser struct {
	Firewall
	family, table string
	// dormant is set for a table whose chains are off their hooks, so that no packet meets them.
	dormant bool
	// kind and name are those of the object being read.
	kind, name string
	ports      map[string][]PortRange
	elements   map[string][]string
	counters   Counters
	branched   int
	// inline is the start of a rule that holds a chain of its own, and open how deeply that nests.
	inline []string
	open   int
}

func (p *nftParser) object(text string) {
	if p.kind == "set" || p.kind == "map" {
		p.elements["@"+p.name] = p.Sets[len(p.Sets)-1].Elements
		p.ports["@"+p.name], _ = ParsePorts(p.elements["@"+p.name])
	}
	var f [2]string
	splitInto(f[:], text)
	switch p.kind, p.name, p.inline, p.open = f[0], f[1], nil, 0; p.kind {
	case "flags":
		p.dormant = strings.Contains(text, "dormant")
	case "chain":
		p.Chains = append(p.Chains, Chain{Backend: NFTables, Family: p.family, Table: p.table, Name: p.name})
	case "set", "map":
		p.Sets = append(p.Sets, FirewallSet{Family: p.family, Table: p.table, Name: p.name})
	}
}

// Unprinted stands in a rule's text for a match or target that nft left out.
const Unprinted = "(unprinted)"

// withBlanksMarked finds the stray blank that nft 1.0.6 leaves for an extension of iptables whose library is not
// installed. Without its match, "--ctstate INVALID -j DROP" would drop everything. iptables gives every rule a counter.
func withBlanksMarked(text string) string {
	if matches, rest, counted := strings.Cut(text, "counter packets "); counted {
		for i, part := range strings.Split(" "+matches, `"`) {
			if inQuotes := i%2 == 1; !inQuotes && strings.Contains(part, "  ") {
				matches += Unprinted + " "
				break
			}
		}
		if strings.HasSuffix(rest, " ") {
			rest += Unprinted
		}
		text = matches + "counter packets " + rest
	}
	return strings.TrimSpace(text)
}

func (p *nftParser) statement(text string) {
	if strings.HasSuffix(text, " {") {
		p.open++
	} else if p.open > 0 && text[0] == '}' {
		p.open--
	}
	if p.open > 0 || p.inline != nil {
		if p.inline = append(p.inline, text); p.open > 0 {
			return
		}
		text, p.inline = strings.ReplaceAll(strings.Join(p.inline, "; "), "{;", "{"), nil
	}
	chain := &p.Chains[len(p.Chains)-1]
	switch words := ruleWords(text); {
	case len(words) == 0 || words[0] == "comment" || words[0] == "type" && p.dormant:
	case words[0] == "type":
		chain.Hook, chain.Filters = wordAfter(words, "hook"), wordAfter(words, "type") == "filter"
		chain.Policy = strings.TrimSuffix(wordAfter(words, "policy"), ";")
		chain.Devices = nftItems(strings.ReplaceAll(cmp.Or(wordAfter(words, "device"), wordAfter(words, "=")), `"`, ""))
	default:
		chain.Rules = append(chain.Rules, p.rule(words))
	}
}

func (p *nftParser) rule(words []string) Rule {
	var packets *int64
	if i := slices.Index(words, "counter"); i >= 0 && i+4 < len(words) && words[i+1] == "packets" {
		packets, words = new(number(words[i+2])), slices.Delete(words, i, i+5)
	} else if i >= 0 {
		if n, ok := p.counters[strings.Trim(wordAfter(words[i:], "name"), `"`)]; ok {
			packets = &n
		}
	}
	r := p.meaning(words)
	r.Text, r.Packets = cmp.Or(strings.Join(words, " "), "counter"), packets
	r.Branches = p.branches(r, words)
	return r
}

// meaning reads a rule's matches and verdict.
func (p *nftParser) meaning(words []string) (r Rule) {
	var other []string
	for len(words) > 0 {
		n := p.clause(&r, words)
		if n == 0 {
			other, n = append(other, words[0]), 1
		}
		words = words[min(n, len(words)):]
	}
	if other != nil {
		r.Conditions = []string{strings.Join(other, " ")}
	}
	return r
}

// clause takes in the clause that words start with and returns its length, or 0 if it is some other condition.
func (p *nftParser) clause(r *Rule, words []string) int {
	var w [3]string
	copy(w[:], words)
	switch {
	case w[0] == "accept" || w[0] == "drop" || w[0] == "reject" || w[0] == "return":
		r.Verdict = w[0]
		return len(words)
	case w[0] == "jump" || w[0] == "goto":
		r.Verdict, r.Target = w[0], w[1]
		return len(words)
	case w[0] == "queue":
		r.Verdict, r.NeedsReader = "accept", !strings.Contains(strings.Join(words, " "), "bypass")
		return len(words)
	case w[0] == "xt": // an extension of iptables that nft could not translate
		name := strings.Trim(w[2], `"`)
		if r.Verdict = map[string]string{"REJECT": "reject", "NFQUEUE": "accept"}[name]; w[1] == "target" || name == "comment" {
			return 3
		}
	case w[0] == "comment":
		return len(words)
	case w[0] == "log":
		n := 1
		for n < len(words) && slices.Contains([]string{"prefix", "level", "flags", "group", "snaplen", "queue-threshold"}, words[n]) {
			if n += 2; n < len(words) && (words[n-1] == "tcp" || words[n-1] == "ip") && words[n-2] == "flags" {
				n++
			}
		}
		return n
	case (w[0] == "meta" || w[0] == "ct") && w[2] == "set":
		return 4
	case w[2] == ".": // joined to the next field
	case w[0] == "tcp" && w[1] == "flags":
		r.Protocols = []string{"tcp"}
		return synClause(words)
	case w[0] == "counter" && w[1] == "name", w[0] == "last" && w[1] == "used",
		w[0] == "ct" && w[1] == "state" && slices.Contains(nftItems(w[2]), "new") && !strings.Contains(w[2], ":"):
		return 3
	case w[1] == "dport":
		ports, ok := ParsePorts(nftItems(w[2]))
		if !ok {
			ports = p.ports[w[2]]
		}
		if w[0] != "th" {
			r.Protocols = []string{w[0]}
		}
		if ports != nil {
			r.Ports = ports
		}
		if ports != nil || w[2] == "*" { // a map's element for all other ports
			return 3
		}
	case slices.Contains([]string{"meta l4proto", "ip protocol", "ip6 nexthdr"}, w[0]+" "+w[1]) && w[2] != "!=" && w[2] != "vmap" && !strings.HasPrefix(w[2], "@"):
		r.Protocols = nftItems(w[2])
		for i, protocol := range r.Protocols { // numbers, on a host without /etc/protocols
			r.Protocols[i] = cmp.Or(map[string]string{"6": "tcp", "17": "udp"}[protocol], protocol)
		}
		return 3
	}
	return 0
}

// synClause is the length of a match on TCP's flags that every new connection meets, or 0.
// What nft 1.0 prints as "tcp flags syn / syn,ack", 1.1 prints as "tcp flags & (syn | ack) == syn".
func synClause(words []string) int {
	const longest = 24
	var w [longest + 2]string
	copy(w[:longest], words)
	at := 2
	if w[at] == "&" || w[at] == "==" {
		at = slices.Index(w[:], "==") + 1
	}
	switch {
	case w[at] != "syn" || w[at+1] == "|":
		return 0
	case w[at+1] == "/":
		return at + 3
	}
	return at + 1
}

// nftItems splits "{ a, b }", "a,b" or "a", but not inside quotes.
func nftItems(s string) []string {
	var items []string
	s = strings.Trim(s, "{} ")
	start, quoted := 0, false
	for i := 0; i <= len(s); i++ {
		if i == len(s) || s[i] == ',' && !quoted {
			if item := strings.TrimSpace(s[start:i]); item != "" {
				items = append(items, item)
			}
			start = i + 1
		} else if s[i] == '"' {
			quoted = !quoted
		}
	}
	return items
}
