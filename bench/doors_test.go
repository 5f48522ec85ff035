package main

import (
	"slices"
	"strings"
	"testing"
)

func TestEveryToolHasACase(t *testing.T) {
	if _, err := doorCases(allCases(), ""); err != nil {
		t.Error(err)
	}
	fewer := slices.DeleteFunc(allCases(), func(c benchCase) bool { return c.Tool == "timeline" })
	if _, err := doorCases(fewer, "diagnose"); err == nil || !strings.Contains(err.Error(), "timeline") {
		t.Errorf("without a case for timeline: %v", err)
	}
}
