package pattern

import (
	"bytes"
	"math/bits"
	"slices"
)

// learn finds the plain words that are values, by comparing the shapes seen.
func (m *Miner) learn() {
	m.widenRare()
	for range maxTokens {
		before := len(m.groups)
		if m.widenSiblings(); len(m.groups) == before {
			m.widenNames()
			m.widenCousins()
			m.widenSiblings()
		}
		if len(m.groups) == before {
			break
		}
	}
}

// siblings are the groups that differ only in one position.
type siblings struct {
	members, evidence int32
}

// widenSiblings makes a slot of each position where enough otherwise equal shapes differ.
func (m *Miner) widenSiblings() {
	sets := map[uint64]siblings{}
	crowd := map[uint64]int{}
	for _, g := range m.groups {
		crowd[g.family]++
	}
	each := func(visit func(g *group, i int, key uint64)) {
		for _, g := range m.groups {
			if crowd[g.family] == 1 {
				continue
			}
			for i, t := range g.tokens {
				if !t.isSlot() || t.id == bare {
					visit(g, i, g.key()-place(t.id, i))
				}
			}
		}
	}
	each(func(g *group, i int, key uint64) {
		s := sets[key]
		sets[key] = siblings{s.members + 1, s.evidence + m.weight(g, i)}
	})
	// A group follows its strongest set; another round takes up the rest.
	type choice struct {
		position int
		evidence int32
	}
	choices := map[*group]choice{}
	each(func(g *group, i int, key uint64) {
		s := sets[key]
		if s.members < 2 || s.evidence < proof || s.evidence <= choices[g].evidence || g.learnt&(1<<i) != 0 {
			return
		}
		if words := g.words(1 << i); words >= 2 || words == 1 && s.evidence >= 2*proof || s.evidence >= 8*proof {
			choices[g] = choice{i, s.evidence}
		}
	})
	for _, g := range m.groups {
		if c, ok := choices[g]; ok {
			const mostValues = 4096
			if word := bytes.TrimRight(g.text(c.position), ".,:;!?"); c.evidence >= 2*proof && len(m.values) < mostValues && !g.path {
				m.values[hash(word)] = true
			}
			g.widen(1 << c.position)
		}
	}
	m.index()
	m.spread()
}

// widenNames merges shapes that differ only in names, however many of them differ at once.
func (m *Miner) widenNames() {
	sets := map[uint64][]*group{}
	for _, g := range m.groups {
		var names uint64
		for i := range g.tokens {
			if m.weight(g, i) == name {
				names |= 1 << i
			}
		}
		key := g.family + widened(g.shape, g.tokens, names)
		sets[key] = append(sets[key], g)
	}
	for _, set := range sets {
		var differ uint64
		for _, g := range set[1:] {
			for i, t := range g.tokens {
				if i < len(set[0].tokens) && t.id != set[0].tokens[i].id {
					differ |= 1 << i
				}
			}
		}
		if n := bits.OnesCount64(differ); n > 1 && set[0].words(differ) >= n {
			for _, g := range set {
				g.widen(differ)
			}
		}
	}
	m.index()
	m.spread()
}

// widenCousins gives a group the learnt slots of another that differs from it in just one word more.
func (m *Miner) widenCousins() {
	near := map[uint64]bool{}
	for _, g := range m.groups {
		for i, t := range g.tokens {
			if g.learnt != 0 && !t.isSlot() && g.words(1<<i) >= 2 {
				near[g.key()-place(t.id, i)+g.learnt] = true
			}
		}
	}
	for _, g := range m.groups {
		for _, mask := range m.masks[g.family] {
			wide := widened(g.shape, g.tokens, mask)
			for i := 0; i < len(g.tokens) && wide != g.shape && !g.path; i++ {
				if mask&(1<<i) == 0 && near[g.family+wide-place(g.tokens[i].id, i)+mask] {
					g.widen(mask)
				}
			}
		}
	}
	m.index()
}

// spread lets each group with learnt slots take in the narrower groups that it covers.
func (m *Miner) spread() {
	for _, g := range m.groups {
		if wide := m.cover(g.family, g.shape, g.tokens); wide != nil {
			g.widen(wide.learnt)
		}
	}
	m.index()
}

// words counts the group's fixed words and keys, except at the given positions.
func (g *group) words(except uint64) (n int) {
	for i, t := range g.tokens {
		if except&(1<<i) == 0 && t.id != bare && slices.ContainsFunc(g.text(i), func(c byte) bool { return isLetter(c) || c >= 0x80 }) {
			n++
		}
	}
	return n
}

// widenRare finds templates with several values that vary at once, so that no two shapes are siblings.
// In such a shape the template's words are shared with many other shapes, and the values with few.
func (m *Miner) widenRare() {
	const (
		gap    = 4 // how much commoner the template's words are
		enough = 6 // shapes, and values at each position
	)
	shared := map[uint64]int{}
	for _, g := range m.groups {
		for i, t := range g.tokens {
			shared[g.family+place(t.id, i)]++
		}
	}
	type candidate struct {
		groups    []*group
		positions []uint64
	}
	candidates := map[uint64]*candidate{}
	var counts []int
	for _, g := range m.groups {
		counts = counts[:0]
		for i, t := range g.tokens {
			if t.id != bare {
				counts = append(counts, shared[g.family+place(t.id, i)])
			}
		}
		slices.Sort(counts)
		// Each clear step in the counts is a possible border between values and words.
		for n := 1; n < len(counts) && n <= len(counts)/2+1 && len(counts)-n >= 2; n++ {
			if counts[n] < enough || counts[n] < gap*counts[n-1] {
				continue
			}
			var rare uint64
			for i, t := range g.tokens {
				if !t.isSlot() && shared[g.family+place(t.id, i)] < counts[n] {
					rare |= 1 << i
				}
			}
			key := g.family + widened(g.shape, g.tokens, rare)
			if candidates[key] == nil {
				candidates[key] = &candidate{}
			}
			c := candidates[key]
			c.groups, c.positions = append(c.groups, g), append(c.positions, rare)
		}
	}
	proven := map[*group]uint64{}
	for _, c := range candidates {
		var all uint64
		for _, positions := range c.positions {
			all |= positions
		}
		// Words that run on, as in "worker says <a> <b> <c>", are more likely different sentences.
		need := enough
		if all&(all>>1) != 0 {
			need *= 4
		}
		if g := c.groups[0]; bits.OnesCount64(all) > 1 && g.words(all) >= 2 && varied(c.groups, all, need) {
			for _, g := range c.groups {
				if proven[g] == 0 || all < proven[g] {
					proven[g] = all
				}
			}
		}
	}
	for g, positions := range proven {
		g.widen(positions)
	}
	m.index()
	m.spread()
}

// varied reports whether each position holds at least need different words.
func varied(groups []*group, positions uint64, need int) bool {
	for ; positions != 0; positions &= positions - 1 {
		i := bits.TrailingZeros64(positions)
		seen := map[uint64]bool{}
		for _, g := range groups {
			if seen[g.tokens[i].id] = true; len(seen) == need {
				break
			}
		}
		if len(seen) < need {
			return false
		}
	}
	return true
}
