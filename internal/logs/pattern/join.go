package pattern

import (
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/logs/stamp"
)

// draft is a group on its way to becoming a Pattern. Unlike groups, drafts of different lengths can merge.
type draft struct {
	*group
	ids   []uint64 // one for each part
	parts []part
	kin   uint64 // the family, whatever the length
}

// joinLengths words the groups, and merges those whose values span different numbers of words.
func joinLengths(groups []*group) []Pattern {
	drafts := make([]*draft, len(groups))
	for i, g := range groups {
		d := &draft{group: g, parts: g.parts(), kin: mix(mix(uint64(g.level)^hash(g.label)) ^ hash(class(g.exception)))}
		for _, t := range g.tokens {
			d.ids = append(d.ids, t.id)
		}
		drafts[i] = d
	}
	drafts = joinPhrases(joinRuns(drafts))
	patterns := make([]Pattern, len(drafts))
	for i, d := range drafts {
		patterns[i] = d.finish(d.parts)
	}
	return patterns
}

// joinRuns merges drafts that differ only in how many slots stand side by side, as a list's items do.
func joinRuns(drafts []*draft) []*draft {
	byKey := map[uint64]*draft{}
	return slices.DeleteFunc(drafts, func(d *draft) bool {
		if d.path {
			return false
		}
		key := d.kin
		for i, id := range d.ids {
			if id != bare || i == 0 || d.ids[i-1] != bare {
				key = mix(key ^ id)
			}
		}
		first := byKey[key]
		if first == nil {
			byKey[key] = d
			return false
		}
		first.collapse()
		d.collapse()
		first.join(d)
		return true
	})
}

func (d *draft) collapse() {
	for i := len(d.ids) - 1; i > 0; i-- {
		if d.ids[i] == bare && d.ids[i-1] == bare {
			d.replace(i-1, i+1)
		}
	}
}

// replace puts one wildcard for the parts from to to.
func (d *draft) replace(from, to int) {
	last := d.parts[to-1].text
	text := Wildcard + last[len(strings.TrimRight(last, ",;:")):]
	d.ids = slices.Replace(d.ids, from, to, bare)
	d.parts = slices.Replace(d.parts, from, to, part{text: text, varies: true})
}

// join takes in a draft with the same ids.
func (d *draft) join(other *draft) {
	if d.Count == 0 {
		d.parts, d.sample = other.parts, other.sample
	}
	for i := range min(len(d.parts), len(other.parts)) {
		if p, q := &d.parts[i], other.parts[i]; other.Count > 0 && p.text != q.text && !p.varies {
			if key, _, keyed := strings.Cut(p.text, "="); keyed && d.ids[i] != bare {
				q = part{text: key + "=" + Wildcard, varies: true}
			} else if !q.varies {
				q = part{text: Wildcard, varies: true}
			}
			*p = q
		}
	}
	d.add(other.Tally)
	other.into = d.group
}

// joinPhrases merges drafts that share a start and an end around free text, such as a person's name or
// an SQL statement. The reason for an error is worth a row of its own, so errors need more proof.
func joinPhrases(drafts []*draft) []*draft {
	const longestEnd = 8
	type frame struct{ start, end int }
	type set struct {
		frame
		drafts []*draft
	}
	// The longest frames go first, as they keep the most words.
	for size := 2 * longestEnd; size >= 2; size-- {
		var sets []*set
		byKey := map[uint64]*set{}
		for _, d := range drafts {
			for start := max(1, size-longestEnd); start <= size && size < len(d.ids) && !d.path; start++ {
				key := d.kin + uint64(start)
				for _, id := range d.ids[:start] {
					key = mix(key ^ id)
				}
				for _, id := range d.ids[len(d.ids)-(size-start):] {
					key = mix(key ^ id)
				}
				if byKey[key] == nil {
					byKey[key] = &set{frame: frame{start, size - start}}
					sets = append(sets, byKey[key])
				}
				byKey[key].drafts = append(byKey[key].drafts, d)
			}
		}
		for _, s := range sets {
			members := slices.DeleteFunc(s.drafts, func(d *draft) bool { return d.into != nil || len(d.ids) <= size })
			if !framed(members, s.start, s.end) {
				continue
			}
			for i, d := range members {
				if d.replace(s.start, len(d.ids)-s.end); i > 0 {
					members[0].join(d)
				}
			}
		}
		drafts = slices.DeleteFunc(drafts, func(d *draft) bool { return d.into != nil })
	}
	return drafts
}

// framed judges whether drafts that share their first start and last end parts are one template.
func framed(drafts []*draft, start, end int) bool {
	if len(drafts) < 3 {
		return false
	}
	first := drafts[0]
	words := 0
	for i, p := range first.parts {
		if (i < start || i >= len(first.parts)-end) && first.ids[i] != bare && isPlainWord(p.text) {
			words++
		}
	}
	// Free text differs from its first word to its last, and rarely has values of its own.
	firsts, lasts := map[uint64]bool{}, map[uint64]bool{}
	slots, longest := 0, 0
	for _, d := range drafts {
		middle := d.ids[start : len(d.ids)-end]
		firsts[middle[0]], lasts[middle[len(middle)-1]] = true, true
		if len(middle) > 1 && slices.ContainsFunc(middle, func(id uint64) bool { return id&1 == 1 }) {
			slots++
		}
		longest = max(longest, len(middle))
	}
	need := 4
	switch {
	case longest == 1 || words < 2:
		return false
	case slots*3 > len(drafts) || words == 2:
		need = 24
	case first.level >= stamp.Warning:
		need = 8
	}
	return len(drafts) >= need && min(len(firsts), len(lasts)) >= 3
}

// isPlainWord leaves out punctuation and loggers' names, which many templates share.
func isPlainWord(text string) bool {
	return text != "" && (isLetter(text[0]) || text[0] >= 0x80) && !strings.Contains(strings.TrimRight(text, "."), ".")
}
