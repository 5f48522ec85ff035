//go:build lab

package lab_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/auscult/auscult/test/lab"
)

func shellCommand(t *testing.T, script string, args ...string) *exec.Cmd {
	t.Helper()
	return exec.CommandContext(t.Context(), "timeout", append([]string{"60", "sh", "-c", script, "sh"}, args...)...)
}

// strangerConfig is an SSH configuration that knows no host key, and reaches "inner" through the host itself.
func strangerConfig(t *testing.T, h *lab.Host) (file, knownHosts string) {
	t.Helper()
	file, knownHosts = h.Scratch+"/ssh_config", h.Scratch+"/known_hosts"
	text := "Host inner\n HostName 127.0.0.1\n ProxyJump " + h.Addr + "\nHost *\n User diag\n IdentityAgent none\n UserKnownHostsFile " + knownHosts +
		"\nHost " + h.Addr + "\n IdentityFile " + h.Key + "\n"
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return file, knownHosts
}

func TestHostsAddTrustsOnlyWhatAPersonAccepts(t *testing.T) {
	t.Parallel()
	h := lab.Bare(t, lab.BaseImage)
	sshConfig, knownHosts := strangerConfig(t, h)
	command := func(args ...string) *exec.Cmd { return h.Outside(append(args, "--ssh-config", sshConfig)...) }
	auscult := func(args ...string) lab.Output { return lab.Finish(t, command(args...)) }
	fingerprint := strings.Fields(h.Run(t, "ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub"))[1]

	wantOutput(t, auscult("hosts", "add", "web1", h.Addr), 1, "ssh-ed25519", fingerprint, "--fingerprint")
	wantOutput(t, auscult("hosts", "add", "web1", h.Addr, "--fingerprint", "SHA256:AAAA"), 1, "nothing was trusted")
	wantOutput(t, auscult("hosts", "add", "inner", "--fingerprint", fingerprint), 1, "jump host")
	answer := func(word string) lab.Output {
		terminal := shellCommand(t, `echo "$1" | script --quiet --return --command "$2" /dev/null`, word, strings.Join(command("hosts", "add", "web1", h.Addr).Args, " "))
		terminal.Env = h.Environ()
		return lab.Finish(t, terminal)
	}
	wantOutput(t, answer("no"), 1, fingerprint, "nothing was trusted")
	if _, err := os.Stat(knownHosts); err == nil || strings.Contains(auscult("hosts", "list").Stdout, "web1") {
		t.Fatal("a key or a host was added without consent")
	}

	// A server that is already running sees each edit at its next call.
	session, err := lab.Connect(t.Context(), command("mcp"))
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	call := func(host, want string) {
		t.Helper()
		if reply, _ := session.Try(t.Context(), "system_info", lab.Args{"host": host}); !strings.Contains(reply.Text, want) {
			t.Errorf("%s: want %q, got %s", host, want, reply.Text)
		}
	}
	call("web1", "not allowed")
	wantOutput(t, answer("yes"), 0, "trusted the ssh-ed25519 key", "added web1")
	call("web1", "Debian")
	wantOutput(t, auscult("hosts", "add", "inner", "--fingerprint", fingerprint, "--key", h.Key, "--user", "root", "--group", "deep"), 0, "trusted")
	call("@deep", "Debian")
	wantOutput(t, auscult("hosts", "check"), 0, "2 of 2 ok")
	wantOutput(t, auscult("hosts", "remove", "web1", "inner"), 0, "removed")
	call("web1", "not allowed")
	call("local", "not allowed")

	h.Run(t, `cd /etc/ssh; rm ssh_host_*; ssh-keygen -qt ed25519 -N '' -f ssh_host_ed25519_key; systemctl restart ssh`)
	changed := strings.Fields(h.Run(t, "ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub"))[1]
	wantOutput(t, auscult("hosts", "add", "web1", h.Addr, "--fingerprint", changed), 1, "has changed")
	wantOutput(t, auscult("audit", "list", "--text", "hosts add"), 0, fingerprint)
}

func TestPasswordFromAVariable(t *testing.T) {
	t.Parallel()
	h := lab.Bare(t, lab.BaseImage)
	const password = "c0rrect h$rse"
	h.Run(t, `echo 'diag:`+password+`' | chpasswd; echo 'PasswordAuthentication yes' >/etc/ssh/sshd_config.d/0.conf; systemctl restart ssh`)
	known, err := os.ReadFile(h.KnownHosts)
	if err != nil {
		t.Fatal(err)
	}
	sshConfig := h.Scratch + "/ssh_config"
	for file, text := range map[string]string{
		h.Scratch + "/known": string(known) + strings.Replace(string(known), h.Addr, "127.0.0.1", 1),
		sshConfig: "Host inner stranded\n HostName 127.0.0.1\nHost inner\n ProxyJump keyed\nHost stranded\n ProxyJump " + h.Addr +
			"\nHost keyed\n HostName " + h.Addr + "\n IdentityFile " + h.Key + "\nHost *\n User diag\n IdentityAgent none\n UserKnownHostsFile " + h.Scratch + "/known\n",
	} {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	h.Configure(t, "groups.old.password_env = 'OLD_PASSWORD'\nhosts.web1 = {ssh = '"+h.Addr+"', groups = ['old']}\nhosts.inner.groups = ['old']\nhosts.stranded.groups = ['old']")
	ask := func(host, value string) lab.Output {
		cmd := h.Outside("system-info", "--host", host, "--ssh-config", sshConfig, "--log-level", "debug")
		cmd.Env = append(cmd.Env, "OLD_PASSWORD="+value)
		out := lab.Finish(t, cmd)
		if value != "" && strings.Contains(out.Stdout+out.Stderr, value) {
			t.Errorf("the password shows: %+v", out)
		}
		return out
	}
	wantOutput(t, ask("web1", password), 0, "Debian")
	wantOutput(t, ask("inner", password), 0, "Debian")
	wantOutput(t, ask("web1", "wr0ng"), 1, "check the variable OLD_PASSWORD")
	wantOutput(t, ask("web1", ""), 1, "is not set")
	// This jump host would accept the same password, so getting through would mean that it was sent there.
	wantOutput(t, ask("stranded", password), 1, "login failed")
	if export := lab.Finish(t, h.Outside("audit", "export")); export.Exit != 0 || strings.Contains(export.Stdout, "rrect") {
		t.Errorf("the audit log: %+v", export)
	}
}

func TestImportFromAnsible(t *testing.T) {
	t.Parallel()
	_, err := exec.LookPath("ansible-inventory")
	lab.Need(t, err)
	h := lab.Bare(t, lab.BaseImage)
	inventory := "[web]\nweb[1:2] ansible_host=" + h.Addr + "\n[db]\ndb1 ansible_host=" + h.Addr + " ansible_port=22 ansible_user=root ansible_password=hunter2\n" +
		"[prod:children]\nweb\ndb\n[all:vars]\nansible_user=diag\nansible_ssh_private_key_file=" + h.Key + "\n"
	for name, text := range map[string]string{"hosts.ini": inventory, "ssh_config": "IdentityAgent none\nUserKnownHostsFile " + h.KnownHosts} {
		if err := os.WriteFile(h.Scratch+"/"+name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	pipe := shellCommand(t, `ansible-inventory -i ~/hosts.ini --list </dev/null 2>~/log | "$@"`, h.Outside("hosts", "import", "--ansible", "-").Args...)
	pipe.Env = append(h.Environ(), "LC_ALL=C.UTF-8")
	wantOutput(t, lab.Finish(t, pipe), 0, "imported 3 of 3", "db1: its password is left out")

	ask := func(group string) lab.Output {
		return lab.Finish(t, h.Outside("file-list", "/root", "--host", group, "--ssh-config", h.Scratch+"/ssh_config"))
	}
	wantOutput(t, ask("@db"), 0, ".bashrc")
	wantOutput(t, ask("@prod"), 0, "3 hosts: 3 answered", "needs root", "web1,web2")
	if saved, err := os.ReadFile(h.Scratch + "/config/auscult/config.toml"); err != nil || strings.Contains(string(saved), "hunter2") {
		t.Errorf("the configuration: %s, %v", saved, err)
	}
}
