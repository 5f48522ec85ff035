//go:build lab

package lab_test

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tools"
	"github.com/auscult/auscult/test/lab"
)

func wantOutput(t *testing.T, out lab.Output, exit int, words ...string) {
	t.Helper()
	for _, word := range words {
		if out.Exit != exit || !strings.Contains(out.Stdout+out.Stderr, word) {
			t.Errorf("want exit %d and %q, got exit %d:\n%s%s", exit, word, out.Exit, out.Stdout, out.Stderr)
		}
	}
}

func TestGateAnswersAsTheHostItselfDoes(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.BaseImage)
	h.Run(t, `mkdir /var/log/odd; cd /var/log/odd; seq 300 | sed 's/$/ DB_PASSWORD=hunter2/' >"$(printf 'caf\351\n$(id)')"
		printf 'hi\377\033[2J\n' >-rf; ln -s /etc/shadow shadow.log; mkfifo pipe`)
	for _, call := range [][]string{
		{"file-read", "--path", "/var/log/odd/caf\xe9\n$(id)"},
		{"file-read", "--path", "/var/log/odd/-rf"},
		{"file-read", "--path", "/var/log/odd/pipe"},
		{"file-list", "--path", "/var/log/odd"},
		{"log-search", "--path", "/var/log/odd/caf\xe9\n$(id)", "--match", "7", "--limit", "5"},
		{"log-summary", "--path", "/var/log/odd/caf\xe9\n$(id)"},
		{"package-list", "--limit", "7", "--cursor", "3"},
		{"service-status", "--unit", "ngnix"},
	} {
		text := func(way lab.Way) string {
			out := h.CLI(t, way, call...)
			return strings.ReplaceAll(fmt.Sprint(out.Exit, out.Stdout, out.Stderr), h.Target(way), "local")
		}
		if diff := cmp.Diff(text(lab.LocalRoot), text(lab.GateRoot)); diff != "" {
			t.Errorf("%q:\n%s", call, diff)
		}
	}
	for _, each := range enginetest.Default(tools.All()) {
		var flags []string
		for pair := range slices.Chunk(enginetest.Required(t, each), 2) {
			flags = append(flags, "--"+pair[0], pair[1])
		}
		// A gap would say if anything in the answer had not crossed.
		if here, there := h.Call(t, lab.LocalRoot, each.Name, flags...), h.Call(t, lab.GateRoot, each.Name, flags...); here.Status != there.Status {
			t.Errorf("%s: locally %s\nthrough the gate %s", each.Name, here, there)
		}
	}
}

func TestGateEnforcesBothPolicies(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.BaseImage)
	h.Run(t, `mkdir -p /srv/a /srv/b; echo token=hunter2hunter2 | tee /srv/a/x /srv/b/x /var/log/private.log; ln -s private.log /var/log/link.log`)
	way, read := lab.GateRoot, func(path string, flags ...string) lab.Output {
		return h.CLI(t, lab.GateRoot, append([]string{"file-read", path}, flags...)...)
	}
	h.Configure(t, "paths.deny = ['/var/log/private.log']")
	wantOutput(t, read("/etc/hosts"), 0, "localhost")
	h.Write(t, config.GatePolicy, "paths.read = ['/srv/a']\ntools.deny = ['timeline']", 0o644)

	wantOutput(t, read("/srv/a/x", "--allow-path", "/srv"), 0, "token=[redacted]")
	wantOutput(t, read("/srv/b/x", "--allow-path", "/srv"), 1, "denied", "the gate's policy")
	wantOutput(t, read("/srv/a/x"), 1, "denied", "--allow-path")
	wantOutput(t, read("/var/log/link.log"), 1, "deny list") // only the host can follow the link, for the client's rule
	wantOutput(t, h.CLI(t, way, "log-search", "--profile", "restricted"), 1, "restricted")
	wantOutput(t, h.CLI(t, way, "timeline"), 1, "turned off")

	// A gate that does not mask would let a model spell out what its client hides.
	masking := h.Scratch + "/masking.toml"
	settings, err := os.ReadFile(h.Scratch + "/" + way.String() + ".toml")
	if err := errors.Join(err, os.WriteFile(masking, append(settings, "[mask]\nip_addresses = true"...), 0o600)); err != nil {
		t.Fatal(err)
	}
	model, err := lab.Connect(t.Context(), h.Outside("mcp", "--config", masking, "--ssh-config", h.SSHConfig))
	if err != nil {
		t.Fatal(err)
	}
	defer model.Close()
	model.Call(t, "log_search", nil)
	if reply, err := model.Try(t.Context(), "log_search", lab.Args{"match": "10.2"}); err != nil || !strings.Contains(reply.Text, "the same [mask]") {
		t.Errorf("got %v, %v", reply, err)
	}

	// Whoever steals the key speaks the wire themselves.
	raw := func(requests ...string) string {
		script := fmt.Sprintf(`{ printf '%%s\n' "$@"; until [ "$(wc -l <%[1]s/raw)" -ge %[2]d ]; do sleep 0.05; done; } |
			AUSCULT_PROFILE=developer ssh -F %[3]s -o 'SendEnv=*' -l %[4]s -i %[1]s/gate-root.key %[5]s auscult gate --policy /dev/null >%[1]s/raw; cat %[1]s/raw`,
			h.Scratch, 2+len(requests), h.SSHConfig, config.GateAccount, h.Target(way))
		if err := os.WriteFile(h.Scratch+"/raw", nil, 0o600); err != nil {
			t.Fatal(err)
		}
		return lab.Finish(t, shellCommand(t, script, requests...)).Stdout
	}
	const scope = `"scope":{"host":"x","profile":"developer","read":["/"],"settings":{},"timeout_ns":9000000000000,"bytes":999999,"lines":99999}}`
	got := raw(
		`{"id":1,"tool":"file_read","args":[{"name":"path","value":"L3Nydi9hL3g="}],`+scope, // /srv/a/x
		`{"id":2,"tool":"file_read","args":[{"name":"path","value":"L3Nydi9iL3g="}],`+scope, // /srv/b/x
		`{"id":3,"tool":"system_info","args":[{"name":"newer","value":"MQ=="}],`+scope,
		`{"id":4,"tool":"newer_tool",`+scope,
		`{"id":5,"tool":"system_info","newer":true,`+scope,
		`{"id":6,"tool":"host_list",`+scope,
		`{"id":7,"tool":"system_info","args":[{"name":"host","value":"b3RoZXI="}],`+scope,
	)
	for _, want := range []string{
		`"id":1,.*token=\[redacted\]`, `"id":2,.*"denied"`, `"id":3,.*no argument.*"invalid":true`, `"id":4,.*no tool.*"invalid":true`,
		`"id":5,.*unknown field.*"invalid":true`, `"id":6,.*"denied"`, `"id":7,.*not allowed`,
	} {
		if !regexp.MustCompile(want).MatchString(got) || strings.Contains(got, "hunter2") {
			t.Errorf("want %s in:\n%s", want, got)
		}
	}
	h.Await(t, `journalctl -t auscult -o cat | grep '"user":"gate-root"' | grep '/srv/b/x' | grep -q '"decision":"deny"'`)
	if out := h.CLI(t, lab.SSHRoot, "log-search", "--match", "gate-root\""); strings.Contains(out.Stdout, "decision") {
		t.Errorf("the gate's records are fed back:\n%s", out.Stdout)
	}

	h.Run(t, "chown "+config.GateAccount+" "+config.GatePolicy)
	wantOutput(t, read("/etc/hosts"), 1, "must belong to root")
	h.Run(t, "chown root "+config.GatePolicy+"; systemctl stop systemd-journald-dev-log.socket systemd-journald.socket systemd-journald")
	wantOutput(t, read("/etc/hosts"), 1, "nothing was run")
}

func TestHarden(t *testing.T) {
	t.Parallel()
	h := lab.Bare(t, lab.BaseImage)
	alias := h.Alias(lab.Ops)
	auscult := func(args ...string) lab.Output {
		return lab.Finish(t, h.Outside(append(args, "--ssh-config", h.SSHConfig)...))
	}
	state := func() string {
		return h.Run(t, `find /etc /usr/local -type f ! -name '*-' ! -name .pwd.lock -exec sha256sum {} + | sort -k2`)
	}
	before := state()
	wantOutput(t, auscult("harden", alias), 0, "options=restrict", "command=", "ssh-ed25519 ", "useradd", "Match User", "profile = ", "nothing on")
	if diff := cmp.Diff(before, state()); diff != "" {
		t.Errorf("printing changed the host:\n%s", diff)
	}

	// A gated host never falls back to the shell that its login has.
	h.Configure(t, "# mine\n[hosts."+alias+"]\nmode = 'gate'\n")
	wantOutput(t, auscult("system-info", "--host", alias), 1, "has a shell", "auscult harden")

	h.Write(t, "/etc/ssh/sshd_config.d/broken.conf", "NoSuchOption yes\n", 0o644)
	wantOutput(t, auscult("harden", alias, "--apply"), 1, "has a fault already")
	h.Run(t, "rm /etc/ssh/sshd_config.d/broken.conf")
	wantOutput(t, auscult("harden", alias, "--apply", "--binary", h.KnownHosts), 1, "does not run here")

	wantOutput(t, auscult("harden", alias, "--apply"), 0, "shell, command, TTY, SFTP, local forwarding, remote forwarding")
	applied := state()
	wantOutput(t, auscult("harden", alias, "--apply"), 0, "1 of 1 ok")
	if diff := cmp.Diff(applied, state()); diff != "" {
		t.Errorf("applying again changed the host:\n%s", diff)
	}
	if r := auscult("log-search", "--host", alias, "--unit", "nginx", "--json").Result(t); r.Status != status.OK {
		t.Errorf("the gate's account cannot read the journal: %s", r)
	}
	wantOutput(t, auscult("socket-list", "--host", alias), 0, "auscult harden --root")
	if owned := h.Run(t, "find / -xdev -user "+config.GateAccount); owned != "" {
		t.Errorf("the gate's account owns:\n%s", owned)
	}

	// The check can fail: here the key keeps its forced command, and loses the rest.
	h.Run(t, `sed -i s/^restrict,// /etc/auscult/gate/.ssh/authorized_keys; : >/etc/ssh/sshd_config.d/60-auscult-gate.conf; systemctl restart ssh`)
	wantOutput(t, auscult("hosts", "check"), 1, "not refused: TTY, local forwarding, remote forwarding")

	// sudo-rs is not in the image. This is how its visudo answers the setting.
	h.Write(t, "/usr/local/sbin/visudo", "#!/bin/sh\nif grep -q requiretty \"$2\"; then echo 'unknown setting' >&2; exit 1; fi\nexec /usr/sbin/visudo \"$@\"\n", 0o755)
	wantOutput(t, auscult("harden", alias, "--apply", "--root"), 0, "1 of 1 ok")
	h.Run(t, "rm /usr/local/sbin/visudo; echo garbage >/etc/passwd.lock")
	wantOutput(t, auscult("harden", alias, "--remove"), 1, "userdel: cannot lock /etc/passwd")
	h.Run(t, "rm /etc/passwd.lock")

	wantOutput(t, auscult("harden", alias, "--remove"), 0, "plain SSH again")
	h.Run(t, "rm -f /etc/auscult/config.toml")
	if diff := cmp.Diff(before, state()); diff != "" {
		t.Errorf("removing left:\n%s", diff)
	}
	wantOutput(t, auscult("system-info", "--host", alias), 0, "Debian")
	wantOutput(t, auscult("audit", "list", "--text", "harden"), 0, "apply=true", "remove=true")
}
