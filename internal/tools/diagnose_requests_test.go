package tools

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/diagnose"
	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host/hosttest"
)

func TestDiagnoseFailedRequests(t *testing.T) {
	now := time.Now().UTC()
	log := func(name string) string {
		line := "192.0.2.1 - - [" + now.Format("02/Jan/2006:15:04:05 -0700") + `] "GET /pay?session=hunter2 HTTP/1.1" 502 9` + "\n"
		return fmt.Sprintf("-- /var/log/api/%s --\n%s", name, strings.Repeat(line, 6))
	}
	const group = "-- /sys/fs/cgroup/system.slice/api.service/"
	oldKill := strings.Replace(oneService(""), "StateChangeTimestamp=", "StateChangeTimestamp=Mon 2024-01-01 00:00:00 UTC\nUnread=", 1) +
		group + "memory.current --\n1000\n" + group + "memory.max --\n1000000\n" + group + "memory.stat --\nactive_file 0\n" + group + "memory.events --\noom_kill 1\n"
	for _, c := range []struct {
		name, archive, settings, also string
		found                         bool
	}{
		{name: "Debian's name", archive: log("access.log"), found: true},
		{name: "Red Hat's name", archive: log("access_log"), found: true},
		{name: "an old kill for memory", archive: oldKill + log("access.log"), also: "api.service lost 1 process", found: true},
		{name: "a denied log", archive: log("access.log"), settings: "paths.deny = ['/var/log/api']"},
		{name: "the restricted profile", archive: log("access.log"), settings: "profile = 'restricted'"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			text := enginetest.New(t, All(), hosttest.New(calmMachine(), c.archive), c.settings).Ask("diagnose").Text
			if strings.Contains(text, "GET /pay") != c.found || strings.Contains(text, "hunter2") || !strings.Contains(text, c.also) {
				t.Errorf("found should be %v:\n%s", c.found, text)
			}
		})
	}
}

func TestDiagnoseDoesNotBlameAProxiedPortForItsAddress(t *testing.T) {
	t.Parallel()
	machine := strings.Replace(calmMachine(), "-- /proc/net/tcp --\n", `-- /proc/net/tcp --
  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode
   0: 0100007F:1F40 00000000:0000 0A 00000000:00000000 00:00000000 00000000    33        0 77 1
`, 1)
	request := "192.0.2.1 - - [" + time.Now().UTC().Format("02/Jan/2006:15:04:05 -0700") + `] "GET /pay HTTP/1.1" 500 9` + "\n"
	proxy := "-- /etc/nginx/nginx.conf --\nproxy_pass http://127.0.0.1:8000;\n-- /var/log/nginx/access.log --\n" + strings.Repeat(request, 6)
	r := enginetest.New(t, All(), hosttest.New(machine, strings.ReplaceAll(oneService(""), "api.service", "nginx.service"), proxy)).Ask("diagnose", "port", "8000")
	got := map[string]diagnose.Severity{}
	for _, n := range enginetest.Data[Diagnosis](t, r).Findings {
		got[n.ID] = n.Severity
	}
	if got["http.errors"] != diagnose.Warning || got["port.wrong_address"] != diagnose.Info {
		t.Errorf("want the failed requests as a warning, and the address as info:\n%s", r.Text)
	}
	if !strings.Contains(r.Text, `"port":8000`) {
		t.Errorf("want the next call's port as a number, as in its schema:\n%s", r.Text)
	}
}

func TestDiagnoseMentionsARateLimitThatRefusesMostRequests(t *testing.T) {
	t.Parallel()
	now := time.Now().UTC()
	requests := func(status string, n int) string {
		return strings.Repeat("192.0.2.1 - - ["+now.Format("02/Jan/2006:15:04:05 -0700")+`] "GET /pay HTTP/1.1" `+status+" 9\n", n)
	}
	limit := "-- /var/log/nginx/error.log --\n" + now.Format("2006/01/02 15:04:05") + ` [error] 7#7: *1 limiting requests, excess: 0.9 by zone "all"` + "\n"
	for served, want := range map[int]bool{2: true, 20: false} {
		log := "-- /var/log/nginx/access.log --\n" + requests("200", served) + requests("503", 8)
		text := enginetest.New(t, All(), hosttest.New(calmMachine(), strings.ReplaceAll(oneService(""), "api.service", "nginx.service"), limit+log)).Ask("diagnose").Text
		if strings.Contains(text, "refused 8 of its last") != want || strings.Contains(text, "by zone") != want || strings.Contains(text, "warning") {
			t.Errorf("with %d served, mentioned should be %v:\n%s", served, want, text)
		}
	}
}

func TestDiagnoseComparesFailedRequestsWithEarlierOnes(t *testing.T) {
	t.Parallel()
	line := "192.0.2.1 - - [" + time.Now().UTC().Format("02/Jan/2006:15:04:05 -0700") + `] "GET /pay HTTP/1.1" %d 9` + "\n"
	requests := func(served, failed int) string {
		return strings.Repeat(fmt.Sprintf(line, 200), served) + strings.Repeat(fmt.Sprintf(line, 500), failed)
	}
	for usual, want := range map[int]string{0: "1 warning", 3: "no fault found", 30: "1 warning"} {
		log := "-- /var/log/api/access.log --\n" + strings.Repeat(requests(60-usual, usual), 20) + requests(53, 7)
		text := enginetest.New(t, All(), hosttest.New(calmMachine(), log)).Ask("diagnose").Text
		if !strings.Contains(text, want) || !strings.Contains(text, fmt.Sprintf(" %d in 60 usually failed, of 940", usual)) {
			t.Errorf("after %d in 60, want %s:\n%s", usual, want, text)
		}
	}
}

func TestDiagnoseRefusedRequests(t *testing.T) {
	now := time.Now().UTC()
	requests := func(times, status int, paths ...string) (log string) {
		for _, path := range slices.Repeat(paths, times) {
			log += fmt.Sprintf("192.0.2.1 - - [%s] \"GET %s HTTP/1.1\" %d 9\n", now.Format("02/Jan/2006:15:04:05 -0700"), path, status)
		}
		return log
	}
	logged := func(words, path string) string {
		line := fmt.Sprintf("%s [error] 7#7: *1 %s, client: 192.0.2.1, server: , request: \"GET %s HTTP/1.1\"\n", now.Format("2006/01/02 15:04:05"), words, path)
		return "-- /var/log/nginx/error.log --\n" + strings.Repeat(line, 6)
	}
	site := []string{"/a", "/b", "/c"}
	for _, c := range []struct {
		name, log string
		severity  diagnose.Severity
		words     string
	}{
		{"served until now", requests(9, 200, site...) + requests(30, 404, site...), diagnose.Warning, "60 of its last 60 requests with 404"},
		{"a new rule", requests(2, 200, site...) + requests(4, 403, site...) + logged("access forbidden by rule", "/a"), diagnose.Warning, "a deny rule"},
		{"never served", requests(30, 404, site...), diagnose.Info, "with 404"},
		{"one deleted record", requests(9, 200, "/a") + requests(60, 404, "/a"), diagnose.Info, "with 404"},
		{"an expired token", requests(9, 200, site...) + requests(30, 401, site...), diagnose.Info, "with 401"},
		{"large uploads", requests(20, 200, "/") + requests(6, 413, "/up") + logged("client intended to send too large body: 9 bytes", "/up"), diagnose.Info, "client_max_body_size"},
		{"served again", requests(2, 200, site...) + requests(9, 404, site...) + requests(1, 200, site...), "", ""},
		{"a missing icon", requests(20, 200, "/") + requests(20, 404, "/favicon.ico"), "", ""},
		{"a scanner", requests(1, 404, strings.Fields("/a /b /c /d /e /f /g")...), "", ""},
		{"a few forbidden", requests(50, 200, "/") + requests(4, 403, "/admin") + logged("access forbidden by rule", "/admin"), "", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			h := hosttest.New(calmMachine(), strings.ReplaceAll(oneService(""), "api.service", "nginx.service"), "-- /var/log/nginx/access.log --\n"+c.log)
			r := enginetest.New(t, All(), h).Ask("diagnose")
			found := enginetest.Data[Diagnosis](t, r).Findings
			if c.severity == "" && len(found) == 0 {
				return
			}
			if len(found) != 1 || found[0].ID != "http.refused" || found[0].Severity != c.severity || !strings.Contains(found[0].Title, c.words) {
				t.Errorf("want %q with %q:\n%s", c.severity, c.words, r.Text)
			}
		})
	}
}
