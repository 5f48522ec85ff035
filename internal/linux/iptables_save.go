package linux

import (
	"bytes"
	"slices"
	"strings"
)

// ParseIPTablesSave reads "iptables-save -c", for the family ip, or "ip6tables-save -c", for ip6.
func ParseIPTablesSave(backend, family string, data []byte) []Chain {
	var chains []Chain
	var table string
	index := map[string]int{}
	for line := range strings.Lines(string(data)) {
		switch words := ruleWords(strings.TrimSpace(line)); {
		case len(words) == 0:
		case words[0][0] == '*':
			table = words[0][1:]
			clear(index)
		case words[0][0] == ':' && len(words) == 3:
			c := Chain{Backend: backend, Family: family, Table: table, Name: words[0][1:]}
			if words[1] != "-" {
				c.Hook, c.Policy, c.PolicyPackets = strings.ToLower(c.Name), strings.ToLower(words[1]), savedPackets(words[2])
				c.Filters = table != "nat"
			}
			index[c.Name], chains = len(chains), append(chains, c)
		case words[0][0] == '[' && len(words) > 2 && words[1] == "-A":
			if i, ok := index[words[2]]; ok {
				r := parseIPTablesRule(words[3:])
				if _, isChain := index[r.Target]; !isChain && r.Target != "" {
					r.Verdict, r.Target = "", "" // an extension, such as LOG or DNAT
				}
				r.Packets = savedPackets(words[0])
				chains[i].Rules = append(chains[i].Rules, r)
			}
		}
	}
	return chains
}

// IPTablesSavedWhole is false of a table of which "iptables-save" says that it left out chains that nft made.
func IPTablesSavedWhole(table string, data []byte) bool {
	return !bytes.Contains(data, []byte("# Table `"+table+"' contains incompatible base-chains"))
}

// savedPackets reads "[PACKETS:BYTES]".
func savedPackets(s string) *int64 {
	packets, _, _ := strings.Cut(strings.TrimPrefix(s, "["), ":")
	return new(number(packets))
}

func parseIPTablesRule(words []string) Rule {
	r := Rule{Text: strings.Join(words, " ")}
	for len(words) > 0 {
		// An option is "[!] -name value...". A comment, unquoted if it is one word, may look like one.
		n := 1
		if words[0] == "!" || words[0] == "--comment" {
			n = min(2, len(words))
		}
		for n < len(words) && words[n] != "!" && !strings.HasPrefix(words[n], "-") {
			n++
		}
		name, value := words[0], strings.Join(words[1:n], " ")
		list := strings.Split(value, ",")
		ports, arePorts := ParsePorts(list)
		switch {
		case name == "-j" && slices.Contains([]string{"ACCEPT", "DROP", "REJECT", "RETURN"}, value):
			r.Verdict = strings.ToLower(value)
			return r
		case name == "-j" && value == "NFQUEUE":
			r.Verdict, r.NeedsReader = "accept", !slices.Contains(words, "--queue-bypass")
			return r
		case name == "-j":
			r.Verdict, r.Target = "jump", value
			return r
		case name == "-g":
			r.Verdict, r.Target = "goto", value
			return r
		case name == "-p":
			r.Protocols = list
		case (name == "--dport" || name == "--dports") && arePorts:
			r.Ports = ports
		case name == "-m", name == "--comment", (name == "--ctstate" || name == "--state") && slices.Contains(list, "NEW"):
		case name == "--tcp-flags" && value == "FIN,SYN,RST,ACK SYN":
		default:
			r.Conditions = append(r.Conditions, strings.Join(words[:n], " "))
		}
		words = words[n:]
	}
	return r
}
