package tools

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/status"
)

func TestLogSummaryText(t *testing.T) {
	var rotated, live strings.Builder
	for minute := range 60 {
		log := &rotated
		if minute >= 55 {
			log = &live
		}
		fmt.Fprintf(log, "2026-03-01 10:%02d:00 INFO order %d accepted\n2026-03-01 10:%02d:01 WARN pool is busy\n", minute, minute, minute)
		for i := range max(0, minute-56) * 10 {
			fmt.Fprintf(log, "2026-03-01 10:%02d:30 WARN pool is busy\n", minute)
			fmt.Fprintf(log, "2026-03-01 10:%02d:31 ERROR order %d failed, password=hunter%d\njava.net.ConnectException: refused\n\tat a.B.c(B.java:1)\n", minute, i, i)
		}
	}
	rig := enginetest.New(t, All(), hosttest.New("-- /var/log/shop.log --\n"+live.String()+"-- /var/log/shop.log.1 --\n"+rotated.String()))
	r := rig.Ask("log_summary", "path", "/var/log/shop.log", "since", "2026-03-01 10:54", "until", "2026-03-01 11:00")
	const want = `local: 132 lines in 3 patterns, 2026-03-01 10:54:00 to 10:59:31 UTC [untrusted host data]
error     60× order <*> failed, password=[redacted] [java.net.ConnectException]  [new, 10:57:31 to 10:59:31]
  e.g.   2026-03-01 10:57:31 ERROR order 0 failed, password=[redacted]
  threw  java.net.ConnectException: refused
warning   66× pool is busy  [surge: 11 times its earlier rate, 10:54:01 to 10:59:30]
info      6× order <*> accepted  [10:54:00 to 10:59:00]
  e.g.  2026-03-01 10:55:00 INFO order 55 accepted
rate      per 30s, from 10:54:00
  lines   2 0 2 0 2 0 2 20 2 40 2 60
  errors  0 0 0 0 0 0 0 10 0 20 0 30
read      /var/log/shop.log (all 9.4 KiB), /var/log/shop.log.1 (all 4.3 KiB); trends look back to 2026-03-01 10:00:00 UTC
`
	if diff := cmp.Diff(want, r.Text); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestLogSummaryOfUndatedAndUnreadableFiles(t *testing.T) {
	rig := enginetest.New(t, All(), hosttest.New(`
-- /var/log/app/a.log --
job 1 failed
job 2 failed
-- /var/log/app/b.log | denied --
`))
	r := rig.Ask("log_summary", "path", "/var/log/app", "since", "1h")
	want := []logPattern{{Pattern: "job <*> failed", Count: 2, Level: "error", Example: "job 1 failed", File: "/var/log/app/a.log"}}
	if diff := cmp.Diff(want, enginetest.Data[logPatterns](t, r).Rows); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if r.Status != status.Partial || !strings.Contains(r.Text, "b.log") || !strings.Contains(r.Text, "carry no time") {
		t.Errorf("want gaps for the closed file and for the window:\n%s", r.Text)
	}
}
