//go:build lab

package lab_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/auscult/auscult/internal/diagnose"
	"github.com/auscult/auscult/test/lab"
)

// TestFreshRound scores the stagings that were written without sight of the rules. They share hosts,
// so a fault counts as named if it is among the findings, or the first three under a focus, both ways.
func TestFreshRound(t *testing.T) {
	lab.Full(t)
	byHost := map[string][]staging{}
	for _, s := range loadStagings(t, "faults/fresh/*.sh") {
		byHost[s.host] = append(byHost[s.host], s)
	}
	var mu sync.Mutex
	named := map[string]bool{}
	t.Run("host", func(t *testing.T) {
		for _, name := range slices.Sorted(maps.Keys(byHost)) {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				verdicts := scoreShared(t, byHost[name])
				mu.Lock()
				defer mu.Unlock()
				maps.Copy(named, verdicts)
			})
		}
	})
	missed := slices.DeleteFunc(slices.Sorted(maps.Keys(named)), func(name string) bool { return named[name] })
	fmt.Printf("faults named: %d of %d; missed %v\n", len(named)-len(missed), len(named), missed)
}

// scoreShared tells, for each fault on one host, whether it was named.
func scoreShared(t *testing.T, stagings []staging) map[string]bool {
	h, named := stage(t, stagings...), map[string]bool{}
	for _, way := range lab.RootWays {
		plain, _ := staging{}.diagnose(t, h, way)
		logFindings(t, way.String(), plain)
		for _, s := range stagings {
			findings := plain
			if s.ask != nil {
				findings, _ = s.diagnose(t, h, way)
				findings = findings[:min(len(findings), 3)]
				logFindings(t, fmt.Sprint(way, s.ask), findings)
			}
			if s.expects == nil && slices.ContainsFunc(plain, func(n diagnose.Finding) bool { return n.Severity != diagnose.Info }) {
				t.Errorf("%s, %s: a warning on a healthy host", s.name, way)
			}
			for _, e := range s.expects {
				met := slices.ContainsFunc(findings, e.metBy)
				if !met {
					t.Errorf("%s, %s: no finding %v", s.name, way, e)
				}
				soFar, seen := named[s.name]
				named[s.name] = met && (soFar || !seen)
			}
		}
	}
	return named
}

func logFindings(t *testing.T, call string, findings []diagnose.Finding) {
	t.Helper()
	var text strings.Builder
	for _, n := range findings {
		fmt.Fprintf(&text, "\n%s %s: %s", n.Severity, n.ID, n.Title)
		for _, e := range n.Evidence {
			text.WriteString("\n  | " + e.Text)
		}
		for _, effect := range n.Effects {
			text.WriteString("\n  so " + effect)
		}
	}
	t.Log(call, text.String())
}
