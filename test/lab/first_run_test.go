//go:build lab

package lab_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/auscult/auscult/internal/checkup"
	"github.com/auscult/auscult/test/lab"
)

// wantChecks requires a check for each "STATUS NAME: WORDS", and no other failure.
func wantChecks(t *testing.T, out lab.Output, wants ...string) {
	t.Helper()
	var report checkup.Report
	if err := json.Unmarshal([]byte(out.Stdout), &report); err != nil {
		t.Fatalf("%v: %+v", err, out)
	}
	met, failures := map[string]bool{}, false
	for _, c := range report.Checks {
		i := slices.IndexFunc(wants, func(want string) bool {
			head, words, _ := strings.Cut(want, ": ")
			return head == string(c.Status)+" "+c.Name && strings.Contains(c.Host+" "+c.Detail+" "+c.Fix, words)
		})
		if i >= 0 {
			met[wants[i]] = true
		}
		failed := c.Status == checkup.Failed
		if failures = failures || failed; failed && i < 0 || (failed || c.Status == checkup.Warning) && c.Fix == "" {
			t.Errorf("unexpected, or without a fix: %+v", c)
		}
	}
	if len(met) != len(wants) || failures != (out.Exit == 1) || failures == report.OK {
		t.Errorf("want %q, got %+v", wants, out)
	}
}

func TestFirstRun(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.BaseImage)
	// SQLite's readers share an index in a file, which holds nothing that lasts. An ssh-agent's folder goes some seconds after its command.
	const files = `cd /; find home etc tmp var/tmp dev/shm ! -path 'tmp/ssh-*' ! -name '*-shm' ! -name '*-wal' -printf '%p %m %U\n' ; find home etc -type f ! -name '*-shm' -size +0 -printf '%p %s %C@\n'`
	broken := false // until then, doctor records its calls
	untouched := func(t *testing.T, args ...string) lab.Output {
		t.Helper()
		files := files
		if args[0] == "doctor" && !broken {
			files = "{ " + files + "; } | grep -v -e '/auscult/audit.db' -e '^home/diag/.local[a-z/]* [0-9]* [0-9]*$'"
		}
		before := h.Run(t, files)
		out := h.CLI(t, lab.LocalDiag, args...)
		if diff := cmp.Diff(before, h.Run(t, files)); diff != "" {
			t.Errorf("%v changed files:\n%s", args, diff)
		}
		return out
	}
	h.Write(t, "/srv/masked.toml", "mask.ip_addresses = true\ntools.allow = ['file_read']", 0o644)

	t.Run("demo", func(t *testing.T) {
		if out := untouched(t, "demo"); out.Exit != 0 || !strings.Contains(out.Stdout, "disk.deleted_open") {
			t.Error(out)
		}
	})
	t.Run("doctor", func(t *testing.T) {
		wantChecks(t, untouched(t, "doctor", "--json", "--config", "/srv/masked.toml"),
			"ok configuration", "ok state: first call", "ok audit: no call", "ok ssh: OpenSSH", "ok reach", "warning privileges: --sudo", "ok sandbox")
		wantOutput(t, h.CLI(t, lab.LocalDiag, "audit", "list"), 0, "diagnose", "run_script")
		h.CLI(t, lab.LocalDiag, "system-info")
		wantChecks(t, untouched(t, "doctor", "--json"), "ok state: writable", "ok audit: records")
		wantChecks(t, h.CLI(t, lab.SSHRoot, "doctor", "--json"), "ok reach: mode ssh", "ok privileges", "skipped sandbox")
		wantChecks(t, h.CLI(t, lab.GateDiag, "doctor", "--json"), "ok reach: refused", "warning privileges: harden --root")
	})
	t.Run("selftest", func(t *testing.T) {
		all := []string{"ok control", "ok traversal", "ok symlinks", "ok denied files", "ok unknown hosts", "ok shell syntax", "ok secrets", "ok oversized output", "ok audit"}
		wantChecks(t, h.CLI(t, lab.LocalDiag, "selftest", "--json", "--toolset", "command,script"), append(all, "warning scripts: re-encode")...)
		wantChecks(t, h.CLI(t, lab.LocalRoot, "selftest", "--json", "--profile", "restricted"), all...)
		wantChecks(t, h.CLI(t, lab.LocalDiag, "selftest", "--json", "--allow-path", "/tmp", "--toolset", "script"),
			"failed traversal: grant of /tmp", "failed symlinks", "failed scripts")
		wantChecks(t, h.CLI(t, lab.LocalDiag, "selftest", "--json", "--tool", "system_info"), "skipped secrets", "ok unknown hosts")
		h.Run(t, `test -z "$(find /tmp -name 'selftest*')"`)
	})
	t.Run("install", func(t *testing.T) {
		// The only key is in an agent, which a bare environment lacks unless the client hands it on.
		h.RunAs(t, lab.Diag, `mkdir -p ~/.ssh; cd ~/.ssh; ssh-keygen -qt ed25519 -N '' -f away; cat away.pub >>authorized_keys
			echo "localhost $(cat /etc/ssh/ssh_host_ed25519_key.pub)" >known_hosts; printf 'Host me\nHostName localhost\n' >config`)
		withAgent := func(script string) []string { return []string{"sh", "-c", "ssh-add -q ~/.ssh/away; " + script} }
		out := lab.Finish(t, h.Command(lab.Diag, "ssh-agent", withAgent("auscult install claude-desktop --host me")...))
		if out.Exit != 1 || !strings.Contains(out.Stderr, "IdentityAgent") {
			t.Error(out)
		}
		h.RunAs(t, lab.Diag, "umask 077; mkdir -p ~/corrupt/auscult; seq 1000 >~/corrupt/auscult/audit.db")
		out = lab.Finish(t, h.Command(lab.Diag, "env", "XDG_STATE_HOME=/home/diag/corrupt", "auscult", "install", "claude-desktop", "--host", "local"))
		if out.Exit != 1 || !strings.Contains(out.Stderr, "bare environment") || strings.Contains(out.Stderr, "IdentityAgent") {
			t.Error("a failure without ssh must not blame its agent:", out)
		}
		h.Run(t, "test ! -e /home/diag/.config/Claude")
		term := lab.OnTerminal(t, h.Command(lab.Diag, "ssh-agent", withAgent("auscult install claude-code")...))
		asked := term.Answer("Which may the model reach?", "me") && term.Answer("Use it?", "y")
		if out := term.Finish(); !asked || out.Exit != 0 || !strings.Contains(out.Stdout+out.Stderr, "proven: system_info on me") {
			t.Error(out)
		}
		if text := strings.Join(strings.Fields(h.Run(t, "cat /home/diag/.claude.json")), ""); !strings.Contains(text, `"--host","me","--profile","restricted"],"env":{"SSH_AUTH_SOCK":"${SSH_AUTH_SOCK:-}"}`) {
			t.Error(text)
		}
	})
	t.Run("doctor on a broken set-up", func(t *testing.T) {
		h.Write(t, "/srv/wrong.toml", "profil = 'standard'", 0o644)
		h.Write(t, "/srv/down.toml", "tools.toolsets = ['script']\n[hosts.local]\n[hosts.down]\nssh = '127.0.0.1'\nport = 1", 0o644)
		h.Run(t, "mv /usr/bin/bash /usr/bin/bash.away")
		wantChecks(t, untouched(t, "doctor", "--json", "--config", "/srv/down.toml"), "failed reach: down", "ok reach: local", "failed sandbox: install it")
		h.Run(t, `cd /home/diag/.local/state/auscult; chown root .; chmod 755 .
			sed -i 's/"tool":"system_info"/"tool":"system_infx"/' audit.db*`)
		broken = true
		own := []string{"failed state: make it writable", "failed audit: was altered"}
		wantChecks(t, untouched(t, "doctor", "--json", "--config", "/srv/down.toml"), append(own, "skipped hosts and sandbox: recorded")...)
		h.Run(t, "mv /usr/bin/ssh /usr/bin/ssh.away")
		wantChecks(t, untouched(t, "doctor", "--json", "--config", "/srv/wrong.toml"), append(own, "failed configuration: wrong.toml:1", "warning ssh: OpenSSH client", "skipped hosts and sandbox")...)
	})
}
