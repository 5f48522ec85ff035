package tools

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/status"
)

// timelineHost booted long ago, and its PID 1 has the given name.
func timelineHost(t *testing.T, first, archive string, settings ...string) *enginetest.Rig {
	return enginetest.New(t, All(), hosttest.New(`
-- /proc/stat --
btime 1000000000
-- /proc/1/stat --
1 (`+first+`) S 0 1 1 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 5 0 0
-- /etc/ | age=9000h --
-- /var/log/ --
`, archive), settings...)
}

func wantEvents(t *testing.T, r enginetest.Result, want ...string) {
	t.Helper()
	var got []string
	for _, e := range enginetest.Data[events](t, r).Rows {
		got = append(got, strings.Replace(fmt.Sprintf("%s %d× %s [%s]", e.Kind, e.Count, e.Text, e.Source), " 0×", "", 1))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("events (-want +got):\n%s\n%s", diff, r.Text)
	}
}

func minutesAgo(n float64) time.Time {
	return time.Now().UTC().Add(-time.Duration(n * float64(time.Minute)))
}

func TestTimelineWithoutSystemd(t *testing.T) {
	var messages strings.Builder
	log := func(ago float64, line string) {
		fmt.Fprintf(&messages, "%s box %s\n", minutesAgo(ago).Format(time.Stamp), line)
	}
	log(200, "daemon.err ntpd[7]: no reply from 10.0.0.1")
	log(50, "kern.notice kernel: [    0.000000] Linux version 6.6.1-0-virt (builder@host) #1 SMP")
	log(45, "daemon.err ntpd[9]: no reply from 10.0.0.2")
	for i := range 5 {
		log(44-float64(i), fmt.Sprintf("auth.info sshd[%d]: Invalid user u%d from 192.0.2.%d port 9", 90+i, i, i))
	}
	log(35, "authpriv.notice dropbear[99]: Pubkey auth succeeded for 'ops' with ssh-ed25519 key SHA256:abc from 192.0.2.7:4022")
	log(34, "authpriv.alert sudo:     diag : user NOT in sudoers ; PWD=/ ; USER=root ; COMMAND=/bin/ls /env -i AUSCULT=1 /bin/sh")
	log(10, "kern.err kernel: [ 2400.000000] Out of memory: Killed process 812 (shop) total-vm:900kB, anon-rss:800kB, file-rss:0kB")
	r := timelineHost(t, "init", `
-- /var/log/messages --
`+messages.String()+`-- /var/log/apk.log --
Running `+"`apk add shop` at "+minutesAgo(30).Format(time.DateTime)+`
(1/1) Upgrading shop (1.0-r0 -> 2.0-r0)
-- /etc/shop.conf | age=20m --
-- /etc/old.conf | age=2h --
-- /etc/ld.so.cache | age=20m --
`).Ask("timeline", "since", "1h")
	wantEvents(t, r,
		"boot boot of Linux 6.6.1-0-virt [/var/log/messages]",
		"error ntpd: no reply from 10.0.0.2 (also before the window) [/var/log/messages]",
		"login 5× failed SSH login [/var/log/messages]",
		"login ops logged in from 192.0.2.7 by pubkey [/var/log/messages]",
		"sudo diag was refused (user NOT in sudoers): /bin/ls /env -i AUSCULT=1 /bin/sh [/var/log/messages]",
		"package upgraded shop 1.0-r0 to 2.0-r0 (apk add shop) [/var/log/apk.log]",
		"file changed /etc/shop.conf [modification time]",
		"oom the OOM killer killed process 812 (shop), anon-rss 800kB [/var/log/messages]")
	if r.Status != status.OK || strings.Contains(r.Text, "Auscult's own") {
		t.Errorf("want a whole answer with nothing marked as ours:\n%s", r.Text)
	}
}

func TestTimelineDatesABurstByItsBulk(t *testing.T) {
	start := minutesAgo(30).Truncate(time.Minute)
	line := func(after time.Duration, text string) string {
		return start.Add(after).Format(time.RFC3339) + " " + text + "\n"
	}
	log := line(0, "ERROR no locale") + strings.Repeat(line(9*time.Second, "ERROR cannot bind"), 40)
	r := timelineHost(t, "init", "-- /var/log/shop.log --\n"+log).Ask("timeline", "since", "1h", "path", "/var/log/shop.log")
	rows := enginetest.Data[events](t, r).Rows
	i := slices.IndexFunc(rows, func(e linux.Event) bool { return e.Kind == linux.BurstEvent })
	if i < 0 || rows[i].Time.Sub(start).Round(time.Second) != 9*time.Second {
		t.Errorf("want a burst 9 s after the stray error:\n%s", r.Text)
	}
}

func TestTimelineNeverReadsAsQuietWhenBlind(t *testing.T) {
	for name, rig := range map[string]*enginetest.Rig{
		"no logs":    timelineHost(t, "init", ""),
		"no journal": timelineHost(t, "systemd", ""),
		"restricted": timelineHost(t, "systemd", "-- $ journalctl --\n", `profile = "restricted"`),
	} {
		if r := rig.Ask("timeline"); r.Status == status.OK {
			t.Errorf("%s:\n%s", name, r.Text)
		}
	}
}

// rebootingHost has a journal with three boots, of which the second ended abruptly and the third has a crash loop.
func rebootingHost(t *testing.T) *enginetest.Rig {
	var entries []string
	log := func(boot int, ago float64, unit, message string) {
		entries = append(entries, fmt.Sprintf("__REALTIME_TIMESTAMP=%d\n_BOOT_ID=%d\n_PID=1\n_UID=0\nSYSLOG_IDENTIFIER=systemd\nUNIT=%s\nMESSAGE=%s\n\n",
			minutesAgo(ago).UnixMicro(), boot, unit, message))
	}
	log(1, 300, "shop.service", "Reloaded The shop.")
	log(1, 250, "multi-user.target", "Stopped target multi-user.target - Multi-User System.")
	log(1, 249.9, "shop.service", "Stopped The shop.")
	log(1, 249.8, "basic.target", "Stopped target basic.target - Basic System.")
	log(2, 240, "shop.service", "Started The shop.")
	log(2, 239.49, "", "Startup finished in 30s.")
	log(3, 200, "basic.target", "Reached target basic.target - Basic System.")
	log(3, 190, "shop.service", "Started The shop.")
	log(3, 100, "session-4.scope", "Started Session 4 of User ops.")
	for i := range 20 {
		log(3, 30-float64(i), "shop.service", "Started The shop.")
		log(3, 29.8-float64(i), "shop.service", "shop.service: Main process exited, code=killed, status=11/SEGV")
		log(3, 29.7-float64(i), "shop.service", "shop.service: Failed with result 'signal'.")
	}
	slices.Reverse(entries)
	return timelineHost(t, "systemd", `
-- /var/log/journal/id/system.journal --
-- $ journalctl --
-- $ journalctl _PID=1 --
`+strings.Join(entries, ""))
}

func TestTimelineOfBootsAndCrashLoops(t *testing.T) {
	wantEvents(t, rebootingHost(t).Ask("timeline"),
		"unit shop.service reloaded [journal]",
		"boot shutdown began [journal]",
		"boot boot; 1 service started in 30.6s [journal]",
		"boot boot; the boot before logged no shutdown [journal]",
		"unit shop.service started [journal]",
		"unit 20× shop.service started [journal]",
		"failure 20× shop.service failed: signal (status=11/SEGV) [journal]")
}

func TestTimelinePagesBackInTime(t *testing.T) {
	rig := rebootingHost(t)
	all := enginetest.Data[events](t, rig.Ask("timeline")).Rows
	var paged []linux.Event
	for args := []string{"limit", "3"}; ; {
		r := rig.Ask("timeline", args...)
		if paged = append(enginetest.Data[events](t, r).Rows, paged...); r.Page.Cursor == "" || len(paged) > len(all) {
			break
		}
		args = []string{"limit", "3", "cursor", string(r.Page.Cursor)}
	}
	if diff := cmp.Diff(all, paged); diff != "" {
		t.Errorf("(-at once +in pages):\n%s", diff)
	}
}

func TestTimelineKeepsTheNewestThatFit(t *testing.T) {
	var files strings.Builder
	for i := range 55 {
		fmt.Fprintf(&files, "-- /etc/%s%d | age=%dm --\n", strings.Repeat("x", 200), i, 100-i)
	}
	r := timelineHost(t, "init", files.String()).Ask("timeline")
	if rows := enginetest.Data[events](t, r).Rows; len(rows) == 55 || !strings.HasSuffix(rows[len(rows)-1].Text, "x54") || r.Page.Cursor == "" {
		t.Errorf("want the newest, and a cursor:\n%s", r.Text)
	}
}
