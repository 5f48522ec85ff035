package diagnose

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var writeFindings = flag.Bool("write-findings", false, "rewrite docs/findings.md")

func TestFindingsPage(t *testing.T) {
	var b strings.Builder
	b.WriteString(`# Findings

<!-- Generated from the rules in internal/diagnose by "make docs". -->

Each check of [diagnose](diagnose.md) makes one kind of finding. Words such as ` + "`disk_percent`" + ` are its thresholds.

| Id | Trigger |
|---|---|
`)
	rules := Rules()
	slices.SortFunc(rules, func(a, b Rule) int { return strings.Compare(a.ID, b.ID) })
	for i, rule := range rules {
		if i > 0 && rule.ID == rules[i-1].ID {
			t.Errorf("two rules are named %s", rule.ID)
		}
		fmt.Fprintf(&b, "| `%s` | %s |\n", rule.ID, rule.Trigger)
	}
	const page = "../../docs/findings.md"
	if *writeFindings {
		if err := os.WriteFile(page, []byte(b.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(page); string(got) != b.String() {
		t.Errorf("docs/findings.md is out of date; run make docs:\n%s", cmp.Diff(string(got), b.String()))
	}
}
