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
