package diagnose

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// However findings blame each other, in circles too, each is told exactly once and none is made milder.
func TestFoldingLosesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for range 500 {
		found := make([]Finding, 1+random.IntN(mostEffects+1))
		for i := range found {
			found[i] = Finding{
				Title: fmt.Sprint(i), Severity: []Severity{Info, Warning, Critical}[random.IntN(3)], about: portSubject(i),
				because: []subject{portSubject(random.IntN(9)), portSubject(random.IntN(9))},
			}
		}
		causes, _ := Conclude(&Facts{}, found, nil)
		for _, n := range found {
			told := slices.DeleteFunc(slices.Clone(causes), func(c Finding) bool { return c.Title != n.Title && !slices.Contains(c.Effects, n.Title) })
			if len(told) != 1 || told[0].Severity.Rank() < n.Severity.Rank() {
				t.Fatalf("%+v became %+v", found, causes)
			}
		}
		if !slices.IsSortedFunc(causes, func(a, b Finding) int { return b.Severity.Rank() - a.Severity.Rank() }) {
			t.Fatalf("out of order: %+v", causes)
		}
	}
}

func TestSilence(t *testing.T) {
	found := []Finding{
		{ID: "disk.full", Title: "a", Culprit: "/a", about: spaceSubject("/a")},
		{ID: "disk.full", Title: "b", Culprit: "/b", about: spaceSubject("/b")},
		{ID: "unit.failed", Title: "db", about: unitSubject("db"), because: []subject{spaceSubject("/a")}},
	}
	// The effect of a silenced cause stands alone.
	for silence, want := range map[string]string{"": "a b", "disk.full": "db", "disk.full:/b": "a", "disk.full:/a": "b db", "disk": "a b"} {
		var titles []string
		causes, _ := Conclude(&Facts{}, found, []string{silence})
		for _, n := range causes {
			titles = append(titles, n.Title)
		}
		if got := strings.Join(titles, " "); got != want {
			t.Errorf("silence %q leaves %q, want %q", silence, got, want)
		}
	}
}

func TestAFindingOutlivesTheMereEffectThatItFollowsFrom(t *testing.T) {
	api := unitSubject("api")
	causes, _ := Conclude(&Facts{}, []Finding{
		{Title: "logs errors", about: api, role: onlyEffect},
		{Title: "changed", Severity: Warning, because: []subject{api}},
	}, nil)
	if len(causes) != 1 || causes[0].Title != "changed" {
		t.Errorf("got %+v", causes)
	}
}

func TestASecondFindingOnASubjectIsKeptOnlyAsASymptom(t *testing.T) {
	web := unitSubject("web")
	causes, _ := Conclude(&Facts{}, []Finding{
		{Title: "killed", Severity: Warning, about: web},
		{Title: "restarted", Severity: Warning, about: web},
		{Title: "answers 502 from its upstream", Severity: Warning, about: web, symptom: "answers 502"},
	}, nil)
	if len(causes) != 1 || !slices.Equal(causes[0].Effects, []string{"answers 502"}) {
		t.Errorf("got %+v", causes)
	}
}
