package python

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Kind sorts problems.
type Kind string

// The kinds. Missing and Conflict are those that pip check reports.
const (
	Missing   Kind = "missing"
	Conflict  Kind = "conflict"
	Duplicate Kind = "duplicate"
	Damaged   Kind = "damaged"
)

// Problem is something wrong with one distribution.
type Problem struct {
	Kind     Kind   `json:"kind"`
	Name     string `json:"name"`
	Version  string `json:"version,omitempty" mask:"version"`
	Requires string `json:"requires,omitempty" mask:"version"`
	// Installed is the version that fails the requirement.
	Installed string `json:"installed,omitempty" mask:"version"`
}

// Audit is the verdict on an environment.
type Audit struct {
	// Installed is sorted by name.
	Installed []Distribution
	Problems  []Problem
	// Unjudged are the requirements that could not be understood.
	Unjudged []error
}

// Check judges the sites of an import path, in its order: an earlier one hides a later one's distribution.
// Which of two in one site Python finds is chance, so both are judged.
func Check(sites []Site, env Environment) (a Audit) {
	installed := map[string][]Distribution{}
	for _, site := range sites {
		here := map[string][]Distribution{}
		for _, d := range site.Distributions {
			if name := Canonical(d.Name); installed[name] == nil {
				here[name] = append(here[name], d)
			}
		}
		maps.Copy(installed, here)
		for _, folder := range site.Damaged {
			a.Problems = append(a.Problems, Problem{Kind: Damaged, Name: folder})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(installed)) {
		var versions []string
		for _, d := range installed[name] {
			if !slices.Contains(versions, d.Version) { // Debian ships some with both kinds of metadata
				a.Installed, versions = append(a.Installed, d), append(versions, d.Version)
			}
			a.judge(d, installed, env)
		}
		if len(versions) > 1 {
			a.Problems = append(a.Problems, Problem{Kind: Duplicate, Name: name, Version: strings.Join(versions, ", ")})
		}
	}
	order := []Kind{Missing, Conflict, Duplicate, Damaged}
	slices.SortStableFunc(a.Problems, func(p, q Problem) int {
		return cmp.Or(slices.Index(order, p.Kind)-slices.Index(order, q.Kind), cmp.Compare(p.Name, q.Name), cmp.Compare(p.Requires, q.Requires))
	})
	a.Problems = slices.Compact(a.Problems)
	return a
}

func (a *Audit) judge(d Distribution, installed map[string][]Distribution, env Environment) {
	for _, text := range d.Requires {
		r, applies, err := parseRequirement(text, env)
		if err != nil {
			a.Unjudged = append(a.Unjudged, fmt.Errorf("what %s requires of %s %w", d.Name, cmp.Or(r.name, "another"), err))
		}
		if !applies {
			continue
		}
		found := installed[Canonical(r.name)]
		if found == nil {
			a.Problems = append(a.Problems, Problem{Missing, d.Name, d.Version, r.String(), ""})
		}
		for _, other := range found {
			if !r.admits(other.Version) {
				a.Problems = append(a.Problems, Problem{Conflict, d.Name, d.Version, r.String(), other.Version})
			}
		}
	}
}
