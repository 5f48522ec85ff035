package tools

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/status"
)

const maskedSettings = `
[paths]
read = ["/home"]
[mask]
home_directories = true
failed_logins = true
email_addresses = true
ip_addresses = true`

const maskedMachine = `
-- /var/log/app.log --
2026-01-02T10:00:01+00:00 web1 sshd[7]: Invalid user mallory from 203.0.113.9 port 4000
2026-01-02T10:00:02+00:00 web1 auscult[1]: auscult-audit: {"kind":"attempt","tool":"log_search"}
2026-01-02T10:00:03+00:00 web1 app[8]: cannot mail bob@example.com from 198.51.100.7, see /home/alice/app.log
2026-01-02T10:00:04+00:00 web1 app[8]: GET /x auscult-audit: hide me
-- /home/alice/app.log --
listening on 127.0.0.1:80
`

func TestMaskedValuesAreNeitherShownNorFound(t *testing.T) {
	rig := enginetest.New(t, All(), hosttest.New(maskedMachine), maskedSettings)
	search := func(args ...string) enginetest.Result {
		return rig.Ask("log_search", append([]string{"path", "/var/log/app.log"}, args...)...)
	}
	text := search().Text
	address, path := regexp.MustCompile(`from (ip-\w+) port`).FindStringSubmatch(text), regexp.MustCompile(`/home/home-\w+/app.log`).FindString(text)
	if address == nil || path == "" {
		t.Fatal(text)
	}
	for _, args := range [][]string{{"match", address[1]}, {"match", "from " + address[1] + " port"}, {"regex", "nothing|" + address[1][:9]}} {
		if r := search(args...); !strings.Contains(r.Text, "Invalid user user-") || strings.Contains(r.Text, "cannot mail") {
			t.Errorf("%s finds:\n%s", args, r.Text)
		}
	}
	for _, guess := range []string{"203.0.", "mallo", "alice", "bob@"} {
		if r := search("match", guess); !r.Status.Answered() || strings.Contains(r.Text, "web1") {
			t.Errorf("%s finds:\n%s", guess, r.Text)
		}
		if r := search("exclude", guess); !strings.Contains(r.Text, "Invalid user") || !strings.Contains(r.Text, "cannot mail") {
			t.Errorf("%s excludes:\n%s", guess, r.Text)
		}
	}
	for _, r := range []enginetest.Result{search("match", "203.0.113.9"), search("203.0.113.9", "x"), rig.Ask("file_read", "path", "/var/log/203.0.113.9")} {
		if r.Status != status.Denied || strings.Contains(r.Text, address[1]) {
			t.Errorf("a guess is confirmed:\n%s", r.Text)
		}
	}
	if r := rig.Ask("file_read", "path", path); !strings.Contains(r.Text, "127.0.0.1:80") || strings.Contains(r.Text, "alice") {
		t.Errorf("by its stand-in:\n%s", r.Text)
	}

	text += rig.Ask("file_read", "path", "/var/log/app.log").Text + rig.Ask("log_summary", "path", "/var/log/app.log", "since", "2026-01-01").Text
	records := enginetest.Records(t, rig.StateDir, audit.Filter{Outcome: "ok"})
	if len(records) == 0 {
		t.Fatal("nothing was recorded")
	}
	for _, r := range records {
		text += r.Excerpt
	}
	if leak := regexp.MustCompile(`mallory|203\.0\.113|bob@|198\.51|/home/alice`).FindString(text); leak != "" {
		t.Errorf("%s shows in:\n%s", leak, text)
	}
}

func TestOwnRecordsAreLeftOutOfFiles(t *testing.T) {
	rig := enginetest.New(t, All(), hosttest.New(maskedMachine))
	for _, args := range [][]string{{"log_search"}, {"log_search", "match", "auscult"}, {"log_search", "match", "app", "context", "2"}, {"log_summary"}} {
		r := rig.Ask(args[0], append([]string{"path", "/var/log/app.log", "since", "2026-01-01"}, args[1:]...)...)
		if all := fmt.Sprint(r.Text, r.Data); strings.Count(r.Text, "auscult-audit") != strings.Count(r.Text, "GET /x") || !strings.Contains(all, "GET /x") {
			t.Errorf("%s:\n%s", args, r.Text)
		}
	}
}

func TestFiltersSeeWhatTheAnswerShows(t *testing.T) {
	const files = "-- /srv/token=hunter2hunter2 --\n-- /srv/203.0.113.9.log --\n-- /srv/peer 203.0.113.9 --\n"
	plain := enginetest.New(t, All(), hosttest.New(files))
	for guess, found := range map[string]bool{"token=": true, "token=hun": false, "token=h*": false, "t*": true} {
		if r := plain.Ask("file_list", "path", "/srv", "match", guess); strings.Contains(r.Text, "token=[redacted]") != found {
			t.Errorf("%s finds:\n%s", guess, r.Text)
		}
	}
	masked := enginetest.New(t, All(), hosttest.New(files), maskedSettings)
	standIn := regexp.MustCompile(`peer (ip-\w+)`).FindStringSubmatch(masked.Ask("file_list", "path", "/srv").Text)
	if standIn == nil {
		t.Fatal("no stand-in in the listing")
	}
	for guess, found := range map[string]bool{standIn[1]: true, standIn[1][:7]: true, "peer 20": false, "peer 2*": false} {
		if r := masked.Ask("file_list", "path", "/srv", "match", guess); strings.Contains(r.Text, standIn[0]) != found {
			t.Errorf("%s finds:\n%s", guess, r.Text)
		}
	}
}
