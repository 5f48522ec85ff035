package tools

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/status"
)

const searchedHost = `
-- /var/log/app.log --
2026-03-01 10:00:04 INFO reconnected
2026-03-01 10:00:05 ERROR order lost
java.io.IOException: timeout
	at a.B.c(B.java:1)
2026-03-01 10:00:06 INFO served
-- /var/log/app.log.1 --
2026-03-01 10:00:01 WARN timeout, token=ghp_aB3dE5fG7hI9jK1lM3nO5pQ7rS9tU1vW3xY5
2026-03-01 10:00:02 WARN timeout, token=ghp_zB3dE5fG7hI9jK1lM3nO5pQ7rS9tU1vW3xY5
2026-03-01 10:00:03 WARN timeout on /healthz
-- /var/log/app.log.2 | denied --
-- /var/log/pipe | fifo --
-- /var/log/journal/id/system.journal --
-- $ journalctl --
__REALTIME_TIMESTAMP=1772359202000000
_PID=7
SYSLOG_IDENTIFIER=shop
MESSAGE=` + "\x1b[1mpassword\x1b[0m=hunter22" + `

__REALTIME_TIMESTAMP=1772359201000000
_PID=7
SYSLOG_IDENTIFIER=shop
PRIORITY=3
MESSAGE=no database

-- $ journalctl --boot=-1 | exit=1 --
Data from the specified boot (-1) is not available: No such boot ID in journal
`

func TestLogSearchText(t *testing.T) {
	rig := enginetest.New(t, All(), hosttest.New(searchedHost))
	for want, args := range map[string][]string{
		`local: 3 matches, newest first [partial, untrusted host data]
in        /var/log/app.log
     2026-03-01 10:00:05 ERROR order lost
  |  java.io.IOException: timeout
  |  	at a.B.c(B.java:1)
in        /var/log/app.log.1
  2×  2026-03-01 10:00:02 WARN timeout, token=[redacted]  (first at 10:00:01 UTC)
searched  /var/log/app.log (all 155 B), /var/log/app.log.1 (all 207 B)
not seen  /var/log/app.log.2 (refused even to root, as a container or a security module can)
`: {"path", "/var/log/app.log", "match", "TIMEOUT", "exclude", "healthz"},
		`local: 1 match, newest first [untrusted host data]
on        2026-03-01 UTC
  >  10:00:01 error shop[7]: no database
     10:00:02 shop[7]: password=[redacted]
searched  the journal
`: {"regex", "hunter|database", "context", "1"},
	} {
		if diff := cmp.Diff(want, rig.Ask("log_search", args...).Text); diff != "" {
			t.Errorf("%v (-want +got):\n%s", args, diff)
		}
	}
}

func TestLogSearchInfersYears(t *testing.T) {
	rig := withFile(t, "Dec 31 23:59:58 h a: x\nJan  1 00:00:03 h a: y\nJan  1 00:00:01 h a: z\n")
	rows := enginetest.Data[logHits](t, rig.Ask("log_search", "path", "/var/log/x")).Rows
	if len(rows) != 3 || rows[0].Time.Year() != rows[1].Time.Year() || rows[2].Time.Year() != rows[1].Time.Year()-1 {
		t.Errorf("got %+v", rows)
	}
}

func TestLogSearchErrors(t *testing.T) {
	rig := enginetest.New(t, All(), hosttest.New(searchedHost))
	for want, args := range map[string][]string{
		"closest are app.log":     {"path", "/var/log/ap.log"},
		"takes no wildcard":       {"path", "/var/log/*.log"},
		"is a FIFO":               {"path", "/var/log/pipe"},
		"give one or the other":   {"path", "/var/log/app.log", "unit", "shop"},
		"has no boot -1":          {"boot", "-1"},
		"must be 0 for this boot": {"boot", "1"},
		"leave it out":            {"cursor", "f.AAAA"},
		"swap them":               {"since", "1h", "until", "2h"},
	} {
		if r := rig.Ask("log_search", args...); r.Status.Answered() || !strings.Contains(r.Error, want) {
			t.Errorf("%v: want %q, got %s", args, want, r.Text)
		}
	}
}

func TestLogSearchJudgesEachCopy(t *testing.T) {
	rig := enginetest.New(t, All(), hosttest.New(`
-- /srv/app.log --
new
-- /srv/app.log.1 --
old
`), `paths.read = ["/srv/app.log"]`)
	r := rig.Ask("log_search", "path", "/srv/app.log")
	if rows := enginetest.Data[logHits](t, r).Rows; len(rows) != 1 || r.Status != status.Partial || !strings.Contains(r.Text, "app.log.1") {
		t.Error(r.Text)
	}
}

func TestLogSearchOfADirectory(t *testing.T) {
	r := enginetest.New(t, All(), hosttest.New(`
-- /var/log/pods/a.log -> ../apps/a.log --
-- /var/log/pods/latest.log -> b.log --
-- /var/log/pods/b.log --
2026-03-01 10:00:01 one
2026-03-01 10:00:03 three
-- /var/log/apps/a.log --
2026-03-01 10:00:02 two
-- /var/log/pods/tool --
`+"\x7fELF"+`
-- /var/log/pods/audit/ | dev=9 --
`)).Ask("log_search", "path", "/var/log/pods")
	var got []string
	for _, hit := range enginetest.Data[logHits](t, r).Rows {
		got = append(got, strings.Fields(hit.Text)[2])
	}
	if strings.Join(got, " ") != "three two one" || !strings.Contains(r.Text, "not 1 binary file") || !strings.Contains(r.Text, "another file system") {
		t.Error(r.Text)
	}
}

func TestATraceInSyslogBelongsToItsOwnProgram(t *testing.T) {
	rig := enginetest.New(t, All(), hosttest.New(`
-- /var/log/syslog --
2026-03-01T10:00:01+00:00 box systemd[1]: Starting orders-db.service...
2026-03-01T10:00:02+00:00 box orders[7]: Traceback (most recent call last):
2026-03-01T10:00:02+00:00 box orders[7]:   File "/srv/db.py", line 3, in <module>
2026-03-01T10:00:02+00:00 box orders[7]: OSError: [Errno 28] No space left on device
`))
	for _, tool := range []string{"log_search", "log_summary"} {
		text := rig.Ask(tool, "path", "/var/log/syslog", "match", "no space").Text
		if !strings.Contains(text, "Traceback") || !strings.Contains(text, "OSError") || strings.Contains(text, "systemd") {
			t.Errorf("%s: want the trace, apart from systemd's line:\n%s", tool, text)
		}
	}
}
