// Package scan gives every code scanner's findings one shape: bytes in, values out. A scanner's own excerpts
// are dropped, since they are cut before redaction.
package scan

import (
	"slices"
	"strings"
)

// Report is what one scanner found.
type Report struct {
	Files    int
	Findings []Finding
	Skipped  []Skipped
	// Silenced counts what comments in the code turned off.
	Silenced int
}

// Skipped is a file that the scanner could not judge.
type Skipped struct{ Path, Why string }

// Finding is one weakness. Its severity and confidence are high, medium or low.
type Finding struct {
	Severity   string `json:"severity"`
	Confidence string `json:"confidence"`
	Scanner    string `json:"scanner"`
	Rule       string `json:"rule"`
	Path       string `json:"path"`
	Line       int    `json:"line"`
	Message    string `json:"message"`
	Snippet    string `json:"snippet,omitempty"`
	// Secret is set when the line holds what the scanner takes for a secret, whether or not redaction would.
	Secret bool `json:"secret,omitempty"`
}

// Rank orders severities and confidences, the highest first.
func Rank(level string) int {
	if i := slices.Index([]string{"high", "medium", "low"}, level); i >= 0 {
		return i
	}
	return 3
}

// IsForeign reports whether a path below the scanned directory is in a folder of installed or generated code.
func IsForeign(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		switch part {
		case ".git", ".hg", ".svn", ".tox", ".nox", ".eggs", ".venv", "venv", "site-packages", "node_modules", "__pycache__":
			return true
		}
	}
	return false
}
