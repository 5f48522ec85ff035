package main

import (
	"os/exec"
	"regexp"
	"testing"
)

// TestTestingStaysOut keeps the demo's recording apart from the fakes of tests.
func TestTestingStaysOut(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	if found := regexp.MustCompile(`(?m)^testing.*`).Find(out); err != nil || found != nil {
		t.Errorf("auscult links %s: %v", found, err)
	}
}
