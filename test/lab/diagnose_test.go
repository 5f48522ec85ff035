//go:build lab

package lab_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/diagnose"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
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
			t.Parallel()
			stagings := byHost[name]
			if stagings[0].slow {
				lab.Full(t)
			}
			h := stage(t, stagings...)
			lab.Each(t, lab.RootWays, func(t *testing.T, way lab.Way) {
				if findings := checkStagings(t, h, way, stagings); !way.SSH {
					runNextCalls(t, h, findings)
				}
			})
			// Setting a gate up changes /etc and logs, so it comes after the rest. A virtual machine is too slow for it.
			if name == "first" || os.Getenv("LAB_FULL") != "" && stagings[0].image != lab.VMImage {
				defer lab.Each(t, []lab.Way{lab.GateRoot}, func(t *testing.T, way lab.Way) { checkStagings(t, h, way, stagings) })
			}
			if name == "first" || name == "healthy" {
				lab.Each(t, lab.DiagWays, func(t *testing.T, way lab.Way) { checkUnprivileged(t, h, way, name == "first") })
			}
		})
	}
}

func checkStagings(t *testing.T, h *lab.Host, way lab.Way, stagings []staging) (all []diagnose.Finding) {
	plain, _ := staging{image: stagings[0].image}.diagnose(t, h, way)
	unexpected := slices.DeleteFunc(slices.Clone(plain), func(n diagnose.Finding) bool { return n.Severity == diagnose.Info })
	all = slices.Clone(plain)
	for _, s := range stagings {
		findings := plain
		if s.ask != nil {
			findings, _ = s.diagnose(t, h, way)
			findings = findings[:min(len(findings), len(s.expects))] // what was asked about comes first
			all = append(all, findings...)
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
	if t.Failed() {
		for _, n := range all {
			t.Logf("%s %s: %s\n%v\n%q", n.Severity, n.ID, n.Title, n.Evidence, n.Effects)
		}
	}
	return all
}

// runNextCalls wants an answer to each call that a finding suggests.
func runNextCalls(t *testing.T, h *lab.Host, findings []diagnose.Finding) {
	session, done := h.MCP(t, lab.LocalRoot), map[string]bool{}
	for _, n := range findings {
		if len(n.Next) == 0 || n.Remedy == "" && n.Severity != diagnose.Info || n.Culprit == "" {
			t.Errorf("%s lacks a culprit, a remedy or a next call: %s", n.ID, n.Title)
		}
		for _, next := range n.Next {
			args := lab.Args{}
			for name, value := range next.Args {
				args[name] = value
			}
			if key := fmt.Sprint(next); !done[key] {
				done[key] = true
				if reply, err := session.Try(t.Context(), next.Tool, args); err != nil || reply.IsError {
					t.Errorf("%s suggests %v, which fails: %v %s", n.ID, next, err, reply.Text)
				}
			}
		}
	}
}

func checkUnprivileged(t *testing.T, h *lab.Host, way lab.Way, faulty bool) {
	out := h.CLI(t, way, "diagnose").Stdout
	headline, _, _ := strings.Cut(out, "\n")
	if !strings.Contains(headline, string(status.Partial)) || strings.Contains(headline, "no fault found (") ||
		!strings.Contains(out, "systemd-journal group") || !strings.Contains(out, "needs root") {
		t.Errorf("the answer does not say what it could not see:\n%s", out)
	}
	if !faulty && !strings.Contains(headline, "no fault found in what could be seen") {
		t.Errorf("want no warning:\n%s", out)
	}
	for _, id := range []string{"disk.full", "disk.inodes", "unit.failed", "memory.oom_kill", "port.in_use"} {
		if faulty && !strings.Contains(out, "["+id+"]") {
			t.Errorf("%s needs no privilege, and is missing:\n%s", id, out)
		}
	}
}

func TestDiagnoseIsCheap(t *testing.T) {
	const mostTrips, mostBytes = 12, 4 << 10
	h := lab.Up(t, lab.BaseImage)
	relay := h.Relay(t, 300*time.Millisecond)
	session := relay.MCP(t, lab.SSHRoot)
	args := lab.Args{tool.HostArg: relay.Target(lab.SSHRoot)}
	session.Call(t, "system_info", args)
	var text string
	trips := relay.Trips(func() { text = session.Call(t, "diagnose", args) })
	if t.Logf("%d round trips: %s", trips, text); trips > mostTrips || !strings.Contains(text, "no fault found (") {
		t.Errorf("want a clean answer within %d round trips", mostTrips)
	}

	h.Run(t, loadStagings(t, "faults/deleted-open.sh")[0].script)
	if text := h.MCP(t, lab.LocalRoot).Call(t, "diagnose", lab.Args{}); len(text) > mostBytes || !strings.Contains(text, "disk.deleted_open") {
		t.Errorf("want the fault within %d bytes, got %d:\n%s", mostBytes, len(text), text)
	}
}
