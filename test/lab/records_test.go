//go:build lab

package lab_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/test/lab"
)

func TestForwardedRecords(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.BaseImage)
	h.Configure(t, "audit.forward = true")
	wantOutput(t, h.CLI(t, lab.LocalRoot, "file-read", "/etc/hosts"), 0, "localhost")
	h.Write(t, "/tmp/export", h.CLI(t, lab.LocalRoot, "audit", "export").Stdout, 0o600)
	h.Await(t, `[ "$(wc -l </tmp/export)" = 3 ] && journalctl -t auscult -o cat | sed 's/^auscult-audit: //' | cmp - /tmp/export`)
	h.Await(t, `sed -n 's/.* auscult\[[0-9]*\]: auscult-audit: //p' /var/log/auth.log | cmp - /tmp/export`)
	head := strings.TrimSpace(h.Run(t, `journalctl -t auscult _UID=$(id -u) -o cat | grep -o '"hash":"[0-9a-f]*"}$' | tail -1 | cut -d'"' -f4`))
	wantOutput(t, h.CLI(t, lab.LocalRoot, "audit", "verify", "--head", head), 0, "ok: 3 records")

	// Our records must not use up a batch of the journal, which would end the search.
	h.Run(t, `logger -t app needle; seq 1500 | sed 's/^/auscult-audit: needle /' | logger -t auscult; journalctl --sync`)
	wantOutput(t, h.CLI(t, lab.LocalRoot, "log-search", "--match", "needle"), 0, "1 match", "app[")
	for _, call := range [][]string{{"log-search"}, {"log-search", "--path", "/var/log/auth.log"}, {"log-summary", "--path", "/var/log/auth.log"}, {"timeline", "--path", "/var/log/auth.log"}} {
		if out := h.CLI(t, lab.LocalRoot, call...); out.Exit != 0 || strings.Contains(out.Stdout, "auscult-audit") {
			t.Errorf("%s: %+v", call, out)
		}
	}

	h.Run(t, "rm "+auditDisk+"/auscult/audit.db*; systemctl stop systemd-journald-dev-log.socket systemd-journald.socket systemd-journald")
	wantOutput(t, h.CLI(t, lab.LocalRoot, "file-read", "/etc/hosts"), 0, "localhost", "was not forwarded")
	wantOutput(t, h.CLI(t, lab.LocalRoot, "audit", "verify"), 0, "ok: 3 records")
	wantOutput(t, h.CLI(t, lab.LocalRoot, "audit", "verify", "--head", head), 1, "replaced")
}

func TestMasking(t *testing.T) {
	t.Parallel()
	const switches = "[mask]\nhome_directories = true\nfailed_logins = true\nemail_addresses = true\nip_addresses = true\n"
	h := lab.Up(t, lab.BaseImage)
	h.Run(t, `logger -p auth.info -t sshd 'Failed password for ops from 203.0.113.9 port 4000 ssh2'
		logger -t app 'cannot mail bob@example.com, see /home/ops/app.log'
		seq 3000 | logger -t noise; journalctl --sync`)
	h.Await(t, "grep -q 'noise.* 3000$' /var/log/syslog")
	own := strings.Fields(h.Run(t, "hostname -I"))[0]
	leak := regexp.MustCompile(`203\.0\.113|bob@|/home/ops|password for ops|"ops 1"|` + regexp.QuoteMeta(own) + `\b`)
	masked := func(t *testing.T, way lab.Way) (standIn string) {
		t.Helper()
		for _, call := range [][]string{
			{"log-search", "--regex", "Failed|mail"}, {"log-summary", "--path", "/var/log/auth.log"}, {"file-read", "/etc/passwd"},
			{"timeline"}, {"login-list"}, {"network-info"}, {"socket-list", "--state", "all"}, {"diagnose"},
		} {
			if out := h.CLI(t, way, append(call, "--json")...); out.Exit != 0 || leak.MatchString(out.Stdout) {
				t.Errorf("%s shows %q: %+v", call, leak.FindString(out.Stdout), out)
			}
		}
		standIn = regexp.MustCompile(`ip-\w+`).FindString(h.CLI(t, way, "log-search", "--match", "Failed password").Stdout)
		for _, source := range [][]string{{"--boot", "0"}, {"--path", "/var/log/auth.log"}} {
			search := func(text string) lab.Output {
				return h.CLI(t, way, append([]string{"log-search", "--match", text}, source...)...)
			}
			wantOutput(t, search(standIn), 0, "Failed password for user-")
			if out := search("203.0."); out.Exit != 0 || strings.Contains(out.Stdout, "Failed") {
				t.Errorf("part of an address is found: %+v", out)
			}
		}
		return standIn
	}

	h.Configure(t, switches)
	for _, way := range []lab.Way{lab.LocalRoot, lab.SSHRoot} {
		standIn := masked(t, way)
		wantOutput(t, h.CLI(t, way, "log-search", "--match", "203.0.113.9"), 0, "Failed password")
		wantOutput(t, h.CLI(t, way, "login-list", "--match", standIn), 0, "user-")
		wantOutput(t, h.CLI(t, way, "unmask", standIn), 0, "203.0.113.9")
	}

	h.Configure(t, "")
	wantOutput(t, h.CLI(t, lab.GateRoot, "log-search", "--match", "Failed password"), 0, "203.0.113.9")
	h.Write(t, config.GatePolicy, switches, 0o644)
	wantOutput(t, h.CLI(t, lab.GateRoot, "system-info"), 1, "needs key = FILE")
	h.Run(t, "umask 027; head -c 32 /dev/urandom | base64 >/etc/auscult/mask.key; chgrp "+config.GateAccount+" /etc/auscult/mask.key")
	h.Write(t, config.GatePolicy, switches+`key = "mask.key"`, 0o644)
	masked(t, lab.GateRoot)
	wantOutput(t, h.CLI(t, lab.GateRoot, "file-read", "/etc/auscult/mask.key"), 1, "denied")
}
