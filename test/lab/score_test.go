//go:build lab

package lab_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/auscult/auscult/internal/diagnose"
	"github.com/auscult/auscult/test/lab"
)

var scored = flag.String("score", "", "score diagnose on the stagings that match this glob")

// TestScore gives each staging a host of its own, with the decoys beside it. A fault counts as named if,
// both locally and over SSH, its finding is among the first three; a healthy host must raise no warning.
func TestScore(t *testing.T) {
	if *scored == "" {
		t.Skip("make score runs it")
	}
	var mu sync.Mutex
	right, wrong := map[bool]int{}, map[bool][]string{} // by whether the host is healthy
	t.Run("host", func(t *testing.T) {
		for _, s := range loadStagings(t, *scored) {
			if s.image == lab.VMImage {
				continue
			}
			t.Run(s.name, func(t *testing.T) {
				t.Parallel()
				healthy := strings.HasPrefix(s.host, "healthy")
				defer func() {
					mu.Lock()
					defer mu.Unlock()
					if t.Failed() {
						wrong[healthy] = append(wrong[healthy], s.name)
					} else {
						right[healthy]++
					}
				}()
				score(t, s, healthy)
			})
		}
	})
	fmt.Printf("faults named: %d of %d; missed %v\n", right[false], right[false]+len(wrong[false]), wrong[false])
	fmt.Printf("healthy hosts without a warning: %d of %d; warned of %v\n", right[true], right[true]+len(wrong[true]), wrong[true])
}

func score(t *testing.T, s staging, healthy bool) {
	const first = 3
	stagings := []staging{s}
	for _, name := range []string{s.with, "decoys"} {
		if name != "" && name != s.name {
			stagings = append(stagings, loadStagings(t, "faults/"+name+".sh")...)
		}
	}
	h := stage(t, stagings...)
	for _, way := range lab.RootWays {
		findings, r := s.diagnose(t, h, way)
		if healthy && slices.ContainsFunc(findings, func(n diagnose.Finding) bool { return n.Severity != diagnose.Info }) {
			t.Errorf("%s: a warning on a healthy host: %s", way, r)
		}
		for _, staged := range stagings {
			for _, e := range staged.expects {
				if !slices.ContainsFunc(findings[:min(len(findings), max(first, len(s.expects)))], e.metBy) {
					t.Errorf("%s: %v is not among the first findings: %s", way, e, r)
				}
			}
		}
	}
}
