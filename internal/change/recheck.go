package change

import (
	"fmt"
	"slices"
	"strings"
)

// Finding is as much of a diagnosis's finding as tells it from another.
type Finding struct {
	ID      string `json:"id"`
	Culprit string `json:"culprit"`
	Title   string `json:"title"`
}

// Checkup is the critical and warning findings of one diagnosis.
type Checkup struct {
	Findings []Finding `json:"findings"`
	// Skipped names the checks that did not run, and Cut is set when findings are missing from the list.
	Skipped []string `json:"skipped,omitempty"`
	Cut     bool     `json:"cut,omitempty"`
	// Failure says why there was no diagnosis.
	Failure string `json:"failure,omitempty"`
}

// Recheck compares a host before and after a change.
type Recheck struct {
	Gone   []Finding `json:"gone,omitempty"`
	Remain []Finding `json:"remain,omitempty"`
	New    []Finding `json:"new,omitempty"`
	// Unseen were there before, and could not be checked again.
	Unseen  []Finding `json:"unseen,omitempty"`
	Failure string    `json:"failure,omitempty"`
}

// Compare calls a finding gone only if its check ran again and did not find it.
func Compare(before, after Checkup) Recheck {
	r := Recheck{Failure: after.Failure}
	if before.Failure != "" {
		r.Remain, r.Failure = after.Findings, "nothing to compare with: "+before.Failure
		return r
	}
	for _, f := range before.Findings {
		switch {
		case after.has(f):
			r.Remain = append(r.Remain, f)
		case after.couldMiss(f):
			r.Unseen = append(r.Unseen, f)
		default:
			r.Gone = append(r.Gone, f)
		}
	}
	for _, f := range after.Findings {
		if !before.has(f) {
			r.New = append(r.New, f)
		}
	}
	return r
}

func (c Checkup) has(f Finding) bool {
	return slices.ContainsFunc(c.Findings, func(g Finding) bool { return g.ID == f.ID && g.Culprit == f.Culprit })
}

func (c Checkup) couldMiss(f Finding) bool {
	return c.Failure != "" || c.Cut || slices.Contains(c.Skipped, f.ID)
}

// Facts words the comparison.
func (r Recheck) Facts() []Fact {
	var p Preview
	for _, group := range []struct {
		label    string
		findings []Finding
	}{{"gone", r.Gone}, {"remains", r.Remain}, {"new", r.New}, {"not seen", r.Unseen}} {
		for _, f := range group.findings {
			p.Add(group.label, fmt.Sprintf("%s [%s]", f.Title, f.ID))
		}
	}
	if p.Add("not checked", r.Failure); len(p.Facts) == 0 {
		p.Add("recheck", "no finding before or after")
	}
	return p.Facts
}

// String is the comparison on one line.
func (r Recheck) String() string {
	var parts []string
	for _, f := range r.Facts() {
		parts = append(parts, f.Label+": "+f.Text)
	}
	return strings.Join(parts, "; ")
}
