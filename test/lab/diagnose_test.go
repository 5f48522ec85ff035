//go:build lab

package lab_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/diagnose"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/test/lab"
)

// TestDiagnoseNamesStagedFaults wants every fault named and nothing else, so a symptom that is not
// folded into its cause fails it too.
func TestDiagnoseNamesStagedFaults(t *testing.T) {
	byHost := map[string][]staging{}
	for _, s := range loadStagings(t, "faults/*.sh") {
		byHost[s.host] = append(byHost[s.host], s)
	}
	for _, name := range slices.Sorted(maps.Keys(byHost)) {
		t.Run(name, func(t *testing.T) {
			stagings := byHost[name]
			h := stage(t, stagings...)
			lab.Each(t, lab.RootWays, func(t *testing.T, way lab.Way) { checkStagings(t, h, way, stagings) })
			lab.Each(t, lab.DiagWays, func(t *testing.T, way lab.Way) {
				out := h.CLI(t, way, "diagnose").Stdout
				headline, _, _ := strings.Cut(out, "\n")
				if !strings.Contains(headline, string(status.Partial)) || strings.Contains(headline, "no fault found (") ||
					!strings.Contains(out, "systemd-journal group") || !strings.Contains(out, "needs root") {
					t.Errorf("the answer does not say what it could not see:\n%s", out)
				}
			})
		})
	}
}

func checkStagings(t *testing.T, h *lab.Host, way lab.Way, stagings []staging) {
	plain, _ := staging{}.diagnose(t, h, way)
	unexpected := slices.DeleteFunc(slices.Clone(plain), func(n diagnose.Finding) bool { return n.Severity == diagnose.Info })
	for _, s := range stagings {
		findings := plain
		if s.ask != nil {
			findings, _ = s.diagnose(t, h, way)
			findings = findings[:min(len(findings), len(s.expects))] // what was asked about comes first
		}
		for _, e := range s.expects {
			if unexpected = slices.DeleteFunc(unexpected, e.metBy); !slices.ContainsFunc(findings, e.metBy) {
				t.Errorf("%s: no finding %v", s.name, e)
			}
		}
	}
	for _, n := range unexpected {
		t.Errorf("unexpected: %s: %s", n.ID, n.Title)
	}
	if t.Failed() || testing.Verbose() && !way.SSH {
		t.Log(h.CLI(t, way, "diagnose").Stdout)
	}
}
