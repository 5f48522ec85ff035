package tools

import (
	_ "embed"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/status"
)

//go:embed testdata/web.txtar
var webArchive string

// webHost is the host of testdata/web.txtar, with some entries replaced.
func webHost(t *testing.T, changes ...string) *enginetest.Rig {
	t.Helper()
	return enginetest.New(t, All(), hosttest.New(append([]string{webArchive}, changes...)...))
}

// reads checks an answer's status, and that its text holds each phrase in order, whatever the spacing.
// A phrase that starts with "!" must be absent.
func reads(t *testing.T, got enginetest.Result, want status.Code, phrases ...string) {
	t.Helper()
	if got.Status != want {
		t.Errorf("status %s, want %s:\n%s", got.Status, want, got.Text)
	}
	all := strings.Join(strings.Fields(got.Text), " ")
	rest := all
	for _, phrase := range phrases {
		if absent, ok := strings.CutPrefix(phrase, "!"); ok {
			if strings.Contains(all, absent) {
				t.Errorf("found %q in:\n%s", absent, got.Text)
			}
		} else if _, after, found := strings.Cut(rest, phrase); found {
			rest = after
		} else {
			t.Errorf("no %q, in its place, in:\n%s", phrase, got.Text)
		}
	}
}
