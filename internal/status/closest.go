package status

import (
	"cmp"
	"slices"
	"strings"
)

// Closest words the way out of a mistyped name: "; closest is nginx.service", or "" when none is near.
func Closest(name string, known []string) string {
	const longest, shown = 256, 3
	if name == "" || len(name) > longest {
		return ""
	}
	type candidate struct {
		name string
		cost int
	}
	var near []candidate
	name = strings.ToLower(name)
	for _, k := range known {
		lower, want := strings.ToLower(k), name
		// A shared suffix such as ".service" would make every short name look near.
		if dot := strings.LastIndexByte(lower, '.'); dot > 0 {
			lower, want = lower[:dot], strings.TrimSuffix(name, lower[dot:])
		}
		tolerance := 1 + len(want)/5
		if cost := distance(want, lower); cost <= tolerance {
			near = append(near, candidate{k, cost})
		} else if len(want) > 2 && len(lower) > 2 && (strings.Contains(lower, want) || strings.HasPrefix(want, lower)) {
			near = append(near, candidate{k, tolerance + cost})
		}
	}
	slices.SortFunc(near, func(a, b candidate) int { return cmp.Or(a.cost-b.cost, strings.Compare(a.name, b.name)) })
	var names []string
	for _, c := range slices.Compact(near) {
		if len(names) < shown {
			names = append(names, c.name)
		}
	}
	switch len(names) {
	case 0:
		return ""
	case 1:
		return "; closest is " + names[0]
	}
	return "; closest are " + strings.Join(names, ", ")
}

// distance counts edits, where swapping two neighbours is one.
func distance(a, b string) int {
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range last {
		last[j] = j
	}
	for i := 1; i <= len(a); i++ {
		row[0] = i
		for j := 1; j <= len(b); j++ {
			replace := last[j-1]
			if a[i-1] != b[j-1] {
				replace++
			}
			row[j] = min(replace, last[j]+1, row[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
		older, last, row = last, row, older
	}
	return last[len(b)]
}
