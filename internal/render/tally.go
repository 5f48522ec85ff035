package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/tool"
)

// tally counts entries by their key.
type tally map[string]*counted

// counted is an entry in the words of the host that had most of it, or else the first.
type counted struct {
	tool.Entry
	speaker int
	hosts   hostSet
	total   int
}

func (t tally) add(host int, entries []tool.Entry) {
	for _, e := range entries {
		c := t[e.Key]
		if c == nil {
			t[e.Key] = &counted{e, host, hostSet{host}, e.Count}
			continue
		}
		if cmp.Or(cmp.Compare(e.Rank, c.Rank), e.Count-c.Count, c.speaker-host) > 0 {
			c.Entry, c.speaker = e, host
		}
		c.hosts.add(host)
		c.total += e.Count
	}
}

// folded orders the entries, after giving each to the narrowest pattern that covers it: a host that saw
// only one user has "login by ann" where others have "login by <*>".
func (t tally) folded() []*counted {
	type pattern struct {
		*counted
		words []string
		wild  int
	}
	type kind struct {
		words int
		first string
	}
	var all []pattern
	for _, id := range slices.Sorted(maps.Keys(t)) {
		c := *t[id]
		c.hosts = slices.Clone(c.hosts)
		p := pattern{counted: &c, words: strings.Split(id, " ")}
		if c.Wildcard != "" {
			p.wild = strings.Count(id, c.Wildcard)
		}
		all = append(all, p)
	}
	slices.SortStableFunc(all, func(a, b pattern) int { return b.wild - a.wild })
	// Only so many patterns of a kind are tried, so that hostile logs cannot make this quadratic.
	const mostTried = 256
	general := map[kind][]pattern{}
	var entries []*counted
next:
	for _, p := range all {
		k := kind{len(p.words), p.words[0]}
		for _, g := range slices.Backward(general[k]) {
			// What one host told apart stays apart.
			if g.Rank == p.Rank && len(p.hosts.without(t[g.Key].hosts)) == len(p.hosts) &&
				slices.EqualFunc(g.words, p.words, func(a, b string) bool { return a == b || a == g.Wildcard }) {
				g.hosts.join(p.hosts)
				g.total += p.total
				continue next
			}
		}
		if entries = append(entries, p.counted); p.wild > 0 && len(general[k]) < mostTried {
			general[k] = append(general[k], p)
		}
	}
	slices.SortFunc(entries, func(a, b *counted) int {
		return cmp.Or(cmp.Compare(b.Rank, a.Rank), len(a.hosts)-len(b.hosts), b.total-a.total, a.speaker-b.speaker, strings.Compare(a.Key, b.Key))
	})
	return entries
}

func (p *fleetPrinter) layEntries(entries []*counted) {
	shown, bare := leading(entries, p.outliers), 0
	for i, c := range shown {
		title, where := Clip(c.Title, maxPhrase), p.who(c.hosts, p.answered)
		if c.total > 0 {
			title = fmt.Sprintf("%d× %s", c.total, title)
		}
		if speaker := p.Fleet.names[c.speaker]; len(c.hosts) > 1 && c.Count > 1 {
			where += fmt.Sprintf("; %d× on %s", c.Count, speaker)
		} else if len(c.hosts) > 1 && c.Count == 0 {
			where += "; as on " + speaker
		}
		p.Section(c.Tone, Escape(c.Label), title, Escape(c.Tag))
		p.Line("on", where)
		if i >= p.usual {
			bare += min(len(c.Lines)+len(c.Next), 1)
			continue
		}
		for _, line := range c.Lines {
			p.Line(line[0], Clip(line[1], maxPhrase))
		}
		for _, next := range c.Next {
			p.Next(next)
		}
	}
	var hosts hostSet
	rest := entries[len(shown):]
	for _, c := range rest {
		hosts.join(c.hosts)
	}
	if len(rest) > 0 {
		from := ""
		if rest[0].Tone != tool.Plain {
			from = " (the worst: " + Escape(rest[0].Label) + ")"
		}
		p.omit(len(rest), "entry"+from, "entries"+from, hosts)
	}
	p.omit(bare, "entry's details", "entries' details", nil)
}
