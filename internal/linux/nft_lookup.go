package linux

import (
	"slices"
	"strings"
)

// The branches of one ruleset, about 2,000, take at most branchRoom. Each takes its text and branchSize.
const branchRoom, branchSize = 256 << 10, 100

// branches spells out a rule that looks up a verdict, several fields at once or a named set of interfaces,
// as one plain rule for each element. So "tcp dport vmap { 22 : accept }" gives "tcp dport 22 accept".
func (p *nftParser) branches(r Rule, words []string) (rules []Rule) {
	at := lookupAt(words)
	if at < 0 {
		return nil
	}
	before, isMap := words[:at], words[at-1] == "vmap"
	if isMap {
		before, r.Packets = words[:at-1], nil // a counter there is not that of any one verdict
	}
	elements, named := p.elements[words[at]]
	if !named {
		elements = nftItems(words[at])
	}
	size := branchSize + len(r.Text) - len(words[at])
	if len(elements) > (branchRoom-p.branched)/size {
		if isMap { // which might accept anything
			return []Rule{{Text: r.Text, Verdict: "accept", Conditions: []string{"vmap"}}}
		}
		return nil
	}
	p.branched += len(elements) * size
	for _, element := range elements {
		if start, comment, found := strings.Cut(element, ` comment "`); found {
			_, end, _ := strings.Cut(comment, `"`)
			element = start + end
		}
		key, verdict, _ := strings.Cut(element, " : ")
		plain, ok := withValues(before, strings.Split(key, " . "))
		if !ok { // as in "fib daddr . iif type", which is one field; the verdict may still apply
			plain = []string{"vmap"}
		}
		if ok || isMap {
			branch := p.meaning(slices.Concat(plain, ruleWords(verdict), words[at+1:]))
			branch.Text, branch.Packets = r.Text, r.Packets
			rules = append(rules, branch)
		}
	}
	return rules
}

// lookupAt finds the set or map that branches spells out, or gives -1.
func lookupAt(words []string) int {
	joined := false
	for i := 1; i < len(words); i++ {
		previous, isNamed := words[i-1], words[i][0] == '@' && !strings.Contains(words[i], ",") // @th,0,16 is a field
		switch {
		case words[i] == ".":
			joined = true
		case !isNamed && words[i][0] != '{':
		case previous == "vmap", joined && previous != "!=" && previous != "map",
			isNamed && slices.Contains([]string{"iif", "oif", "iifname", "oifname"}, previous):
			return i
		}
	}
	return -1
}

// withValues puts each value after its field, where words end in fields that are joined by ".".
func withValues(words, values []string) (plain []string, ok bool) {
	for _, word := range append(slices.Clone(words), ".") {
		if word == "." {
			if len(values) == 0 {
				return nil, false
			}
			word, _, _ = strings.Cut(values[0], " ") // a counter, timeout or comment may follow
			values = values[1:]
		}
		plain = append(plain, word)
	}
	return plain, len(values) == 0
}
