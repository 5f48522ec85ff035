package diagnose

import (
	"testing"
	"time"

	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs/stamp"
)

func TestALineHeardBeforeTheStartBelongsToTheRun(t *testing.T) {
	now := time.Now()
	trouble := &Trouble{}
	trouble.takeFailedRun([]Line{
		{Time: now.Add(-time.Hour), PID: 7, Text: "an earlier run"},
		{Time: now, PID: 9, Text: "no such host"},
		{Time: now, PID: 1, Invocation: "a", Text: "Started"},
		{Time: now, PID: 1, Invocation: "a", Text: "Failed", Fields: map[string]string{"UNIT_RESULT": "exit-code"}},
	})
	if got := trouble.telling(4); len(got) != 1 || got[0].PID != 9 {
		t.Errorf("got %+v", got)
	}
}

func TestAnOptionalFileOfPAMIsNoError(t *testing.T) {
	entry := linux.JournalEntry{Priority: 3, Message: "pam_env(cron:session): Unable to open env file: /etc/default/locale: No such file or directory"}
	if l := JournalLine(stamp.NewParser(time.UTC, time.Now()), entry); l.reaches(stamp.Warning) || l.Errno != noErrno {
		t.Errorf("got %+v", l)
	}
}

func TestTheRecordOfARequestDoesNotHideItsException(t *testing.T) {
	const thrown, request = "ValueError: no such plan", `127.0.0.1 - - [01/Mar/2026 10:00:00] "GET /pay HTTP/1.0" 500 -`
	now := time.Now()
	for later, want := range map[time.Duration]string{time.Millisecond: thrown, time.Minute: request} {
		parser, trouble := stamp.NewParser(time.UTC, now), &Trouble{Plight: complaining}
		for _, text := range []string{"ERROR request failed", "Traceback (most recent call last):", `  File "app.py", line 1, in pay`, thrown} {
			trouble.Lines = append(trouble.Lines, JournalLine(parser, linux.JournalEntry{Time: now, Priority: 6, Message: text}))
		}
		trouble.Lines = append(trouble.Lines, JournalLine(parser, linux.JournalEntry{Time: now.Add(later), Priority: 6, Message: request}))
		if got := trouble.gravest().Text; got != want {
			t.Errorf("%v later: got %q", later, got)
		}
	}
}
