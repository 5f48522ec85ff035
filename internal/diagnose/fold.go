package diagnose

import (
	"cmp"
	"fmt"
	"slices"
)

const mostEffects = 6

// Conclude turns what the rules found, in their order, into causes: one finding for each subject, symptoms
// folded into their cause, the most important first. Silence holds ids, each with an optional ":culprit".
func Conclude(f *Facts, found []Finding, silence []string) (causes []Finding, silenced int) {
	seen := map[subject]bool{}
	var kept []Finding
	for _, n := range found {
		if n.about != "" && seen[n.about] {
			if n.symptom == "" {
				continue
			}
			n.about, n.because = "", append([]subject{n.about}, n.because...)
		}
		if seen[n.about] = true; slices.Contains(silence, n.ID) || slices.Contains(silence, n.ID+":"+n.Culprit) {
			silenced++
		} else {
			kept = append(kept, n)
		}
	}
	effects := link(kept)
	for roots := effects[-1]; len(roots) > 0; roots = roots[1:] {
		root := roots[0]
		cause := kept[root]
		if cause.role == onlyEffect { // it goes, and what it would have explained stands alone
			roots = append(roots, effects[root]...)
			continue
		}
		cause.Effects, cause.breaks = slices.Clone(cause.Effects), slices.Clone(cause.breaks)
		for queue := slices.Clone(effects[root]); len(queue) > 0; queue = append(queue[1:], effects[queue[0]]...) {
			cause.absorb(kept[queue[0]])
		}
		if more := len(cause.Effects) - mostEffects; more > 1 {
			cause.Effects = append(cause.Effects[:mostEffects], fmt.Sprintf("%d more effects", more))
		}
		if cause.role != onlyCause || cause.Severity != Info {
			causes = append(causes, cause)
		}
	}
	var touched []subject
	for _, n := range causes {
		if n.role != spare && n.role != fallback {
			touched = slices.Concat(touched, []subject{n.about}, n.breaks, n.concerns)
		}
	}
	causes = slices.DeleteFunc(causes, func(n Finding) bool { return n.role == spare && slices.Contains(touched, n.concerns[0]) })
	if slices.ContainsFunc(causes, func(n Finding) bool { return n.role != fallback && n.Severity != Info && f.concerns(n) }) {
		causes = slices.DeleteFunc(causes, func(n Finding) bool { return n.role == fallback })
	}
	relevance := func(n Finding) int {
		if f.concerns(n) {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(causes, func(a, b Finding) int {
		return cmp.Or(
			cmp.Compare(relevance(b), relevance(a)),
			cmp.Compare(b.Severity.Rank(), a.Severity.Rank()),
			cmp.Compare(len(b.Effects), len(a.Effects)),
		)
	})
	return causes, silenced
}

// link lists the direct effects of each finding by index, and under -1 those that have no cause.
func link(found []Finding) map[int][]int {
	explains := map[subject][]int{}
	for i, n := range found {
		if n.role == fallback {
			continue
		}
		for _, s := range append([]subject{n.about}, n.breaks...) {
			explains[s] = append(explains[s], i)
		}
	}
	parent := slices.Repeat([]int{-1}, len(found))
	effects := map[int][]int{}
	for i, n := range found {
		for _, s := range n.because {
			for _, cause := range explains[s] {
				root := cause
				for root != i && parent[root] >= 0 {
					root = parent[root]
				}
				if root != i && parent[i] < 0 { // or it would be its own cause
					parent[i] = cause
				}
			}
		}
		effects[parent[i]] = append(effects[parent[i]], i)
	}
	return effects
}

func (n *Finding) absorb(effect Finding) {
	for _, text := range append([]string{cmp.Or(effect.symptom, effect.Title)}, effect.Effects...) {
		if !slices.Contains(n.Effects, text) {
			n.Effects = append(n.Effects, text)
		}
	}
	n.breaks = append(append(n.breaks, effect.about), effect.breaks...)
	n.concerns = slices.Concat(n.concerns, effect.concerns)
	if effect.Severity.Rank() > n.Severity.Rank() {
		n.Severity = effect.Severity
	}
	if n.at.IsZero() {
		n.at = effect.at
	}
}
