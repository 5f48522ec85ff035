package pattern

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/logs/stamp"
)

const (
	// maxGroups bounds memory. On reaching it the miner learns what it can, and keeps at most half.
	maxGroups = 4096
	// maxMasks bounds the tries that a new shape costs.
	maxMasks = 32
)

// Miner collects records. It is not safe for concurrent use.
type Miner struct {
	groups []*group // in order of arrival
	byKey  *table
	// masks lists, for a family and a number of tokens, the sets of positions that were learnt to be values.
	masks map[uint64][]uint64
	// values holds the hashes of words that proved to be values somewhere.
	values  map[uint64]bool
	dropped Dropped
	// rest is how many times in a row learning is skipped, and resting how many of them are left.
	rest, resting int
}

// Dropped is what a miner let go to bound its memory: the rarest patterns, of the lowest levels first.
type Dropped struct {
	Tally
	// Level is the worst among them. Counts at that level and below may be too low.
	Level stamp.Level
}

// NewMiner starts with no patterns.
func NewMiner() *Miner { return &Miner{byKey: new(table), values: map[uint64]bool{}} }

// Add counts one record. It keeps none of the record's memory.
func (m *Miner) Add(r *Record) {
	family := mix(uint64(r.Level) + uint64(len(r.Tokens))<<8)
	if len(r.Label) > 0 {
		family = mix(family ^ hash(r.Label))
	}
	if len(r.Exception) > 0 {
		family = mix(family ^ hash(class(r.Exception)))
	}
	g := m.byKey.get(family + r.Shape)
	if g == nil {
		g = m.cover(family, r.Shape, r.Tokens)
	}
	if g == nil || len(g.tokens) != len(r.Tokens) {
		g = m.open(family, r)
	}
	if r.Before {
		g.Before++
	} else {
		if g.Count == 0 && g.Before > 0 {
			g.show(r)
		}
		g.compare(r.Message, r.Tokens)
		g.add(Tally{Count: 1, First: r.Time, Last: r.Time})
	}
	if len(m.groups) >= maxGroups {
		m.makeRoom()
	}
}

// makeRoom learns less often while learning frees nothing, as it costs far more than shedding.
func (m *Miner) makeRoom() {
	const longestRest = 32
	if m.resting > 0 {
		m.resting--
	} else if m.learn(); len(m.groups) > maxGroups*7/8 {
		m.rest = min(2*m.rest+1, longestRest)
		m.resting = m.rest
	} else {
		m.rest = 0
	}
	m.shed()
}

func (m *Miner) open(family uint64, r *Record) *group {
	g := &group{family: family, shape: r.Shape, level: r.Level, path: r.Path, tokens: slices.Clone(r.Tokens)}
	g.show(r)
	m.groups = append(m.groups, g)
	m.byKey.put(g)
	return g
}

// cover finds a group whose learnt slots take in a shape that is not its own.
func (m *Miner) cover(family, shape uint64, tokens []Token) *group {
	for _, mask := range m.masks[family] {
		if wide := widened(shape, tokens, mask); wide != shape {
			if g := m.byKey.get(family + wide); g != nil && g.learnt&mask == mask {
				return g
			}
		}
	}
	return nil
}

// widened is the shape with slots for the words at the given positions.
func widened(shape uint64, tokens []Token, positions uint64) uint64 {
	for ; positions != 0; positions &= positions - 1 {
		if i := bits.TrailingZeros64(positions); i < len(tokens) && !tokens[i].isSlot() {
			shape += place(bare, i) - place(tokens[i].id, i)
		}
	}
	return shape
}

// index merges the groups that have come to share a shape, and rebuilds the lookups.
func (m *Miner) index() {
	clear(m.byKey[:])
	m.groups = slices.DeleteFunc(m.groups, func(g *group) bool {
		if g.into != nil {
			return true
		}
		if twin := m.byKey.get(g.key()); twin != nil && len(twin.tokens) == len(g.tokens) {
			twin.absorb(g)
			return true
		}
		m.byKey.put(g)
		return false
	})
	m.masks = map[uint64][]uint64{}
	for _, g := range m.groups {
		if masks := m.masks[g.family]; g.learnt != 0 && len(masks) < maxMasks && !slices.Contains(masks, g.learnt) {
			m.masks[g.family] = append(masks, g.learnt)
		}
	}
}

// shed drops groups until half the room is free.
func (m *Miner) shed() {
	const keep = maxGroups / 2
	if len(m.groups) <= keep {
		return
	}
	// Half the room goes to the gravest and half to the commonest, so that neither crowds out the other.
	slices.SortStableFunc(m.groups, func(a, b *group) int {
		return cmp.Or(cmp.Compare(min(b.Count, 1), min(a.Count, 1)), cmp.Compare(b.level, a.level), cmp.Compare(b.Count, a.Count))
	})
	slices.SortStableFunc(m.groups[keep/2:], func(a, b *group) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(b.Before, a.Before))
	})
	for _, g := range m.groups[keep:] {
		m.dropped.add(g.Tally)
		m.dropped.Level = max(m.dropped.Level, g.level)
	}
	m.groups = slices.Delete(m.groups, keep, len(m.groups))
	m.index()
}

// Merge takes over the records of another miner, which must not be used again.
func (m *Miner) Merge(other *Miner) {
	m.groups = append(m.groups, other.groups...)
	maps.Copy(m.values, other.values)
	m.dropped.add(other.dropped.Tally)
	m.dropped.Level = max(m.dropped.Level, other.dropped.Level)
	m.index()
}

// Patterns ends the work. The gravest come first, and within a level the commonest.
func (m *Miner) Patterns() ([]Pattern, Dropped) {
	m.learn()
	patterns := slices.DeleteFunc(joinLengths(m.groups), func(p Pattern) bool { return p.Count == 0 })
	slices.SortFunc(patterns, func(a, b Pattern) int {
		return cmp.Or(cmp.Compare(b.Level, a.Level), cmp.Compare(b.Count, a.Count), cmp.Compare(a.First, b.First),
			strings.Compare(a.Text, b.Text), strings.Compare(a.Example, b.Example))
	})
	return patterns, m.dropped
}
