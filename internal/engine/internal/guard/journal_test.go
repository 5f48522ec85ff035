package guard

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/redact"
)

func TestOwnRecordsAreCountedAndNeverShown(t *testing.T) {
	const own = redact.AuditMark + `{"excerpt":"private"}`
	journal := []string{own, "newest", own, own, "GET /x " + own, own, "password=hunter2hunter2", "oldest"}
	// journalctl gives as many as it is asked for, ours among them. Two share each moment.
	answer := func(words string, from, to int) string {
		text := "-- $ journalctl " + words + " --\n"
		for i := from; i < to; i++ {
			text += fmt.Sprintf("__REALTIME_TIMESTAMP=%d000000\nSYSLOG_IDENTIFIER=app\nMESSAGE=%s\n\n", 100-i/2, journal[i])
		}
		return text
	}
	machine := hosttest.New(answer("--lines=3", 0, 3), answer("--until=@99.000000 --lines=7", 2, 8))
	h := New(&Machine{System: machine}, &policy.Target{Paths: policy.Paths{Profile: "standard"}})
	var got []string
	err := h.Journal(t.Context(), host.JournalQuery{Limit: 3}, func(e linux.JournalEntry) bool {
		got = append(got, e.Message)
		return true
	})
	if want := []string{"newest", "GET /x " + redact.AuditMark + redact.Mark, "password=" + redact.Mark}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}

	// What skips redaction keeps nothing but its time.
	none := linux.JournalEntry{}
	kept := h.redacted(none, linux.JournalEntry{Message: own, Program: "private", Fields: map[string]string{"A": "private"}}, none)
	if text := fmt.Sprint(kept); strings.Contains(text, "private") {
		t.Errorf("kept %s", text)
	}
}
