//go:build lab

package lab_test

import (
	"strings"
	"testing"

	"github.com/auscult/auscult/test/lab"
)

func TestServerLogsInByCertificate(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.BaseImage)
	// The server reaches its own host under several names. Its SSH configuration offers a standing key and certificate, and shares connections.
	h.Run(t, `cd /root; ssh-keygen -q -t ed25519 -N '' -f ca; ssh-keygen -q -t ed25519 -N '' -f standing
		cp standing.pub other.pub; ssh-keygen -q -s ca -I standing -n nobody other.pub
		ssh-keyscan -t ed25519 127.0.0.1 >known 2>/dev/null
		printf 'HostName 127.0.0.1\nUser diag\nUserKnownHostsFile /root/known\nIdentityFile /root/standing\nCertificateFile /root/other-cert.pub\nControlMaster auto\nControlPath /root/%%C\nControlPersist yes\n' >ssh_config
		echo "AuthorizedKeysFile /etc/ssh/standing /etc/ssh/keys-%u" >/etc/ssh/sshd_config.d/00-keys.conf; cp standing.pub /etc/ssh/standing
		echo "cert-authority,principals=\"diag@web1\" $(cat ca.pub)" >/etc/ssh/keys-diag; systemctl restart ssh
		printf '[hosts.self]\nuser = "root"\n' >admin.toml
		auscult harden self --ca ca.pub --root --apply --config admin.toml --ssh-config ssh_config`)
	s := startTeam(t, h, `
		[server.ssh]
		ca_key = "/root/ca"
		[ssh]
		config = "/root/ssh_config"
		[hosts.web1]
		[hosts.web2]
		[hosts.untrusting]
		user = "ops"
		[hosts.keyed]
		key = "/root/standing"
		[hosts.misspelt]
		key = "/root/standign"
		[hosts.gated]
		mode = "gate"`, 8001)

	for _, name := range []string{"alice", "bob"} {
		caller := s.dial(t, 8001, s.token(t, name), "")
		caller.Call(t, "system_info", lab.Args{"host": "web1"})
		h.Await(t, "journalctl -t sshd | grep 'Accepted publickey for diag .*-CERT .* ID "+name+" (serial'")
		if text := caller.Call(t, "socket_list", lab.Args{"host": "gated", "port": 22}); !strings.Contains(text, "sshd") {
			t.Errorf("the gate does not run as root:\n%s", text)
		}
		h.Await(t, "journalctl -t sshd | grep 'Accepted publickey for auscult-gate .* ID "+name+" (serial'")
		h.Await(t, `journalctl -t auscult | grep '"user":"`+name+`".*"door":"gate","tool":"socket_list"'`)
	}
	caller := s.dial(t, 8001, s.token(t, "carol"), "")
	caller.Call(t, "system_info", lab.Args{"host": "keyed"})
	for host, want := range map[string]string{"web2": "the certificate was refused", "untrusting": "the certificate was refused", "misspelt": "cannot be used"} {
		if reply, err := caller.Try(t.Context(), "system_info", lab.Args{"host": host}); err != nil || !strings.Contains(reply.Text, want) {
			t.Errorf("%s: %s, %v", host, reply.Text, err)
		}
	}
	h.Await(t, "! ls -d /tmp/auscult-login-*")

	// What a certificate allows its holder: this stands in for ssh, and keeps a copy of each.
	h.Write(t, "/usr/local/bin/ssh", `#!/bin/sh
		for arg; do case $arg in /tmp/auscult-login-*) cp "${arg%/*}"/* /root/ ;; esac; done
		exec /usr/bin/ssh "$@"`, 0o755)
	s.dial(t, 8001, s.token(t, "dave"), "").Call(t, "system_info", lab.Args{"host": "web1"})
	const login = "cd /root; /usr/bin/ssh -F none -o UserKnownHostsFile=known -o BatchMode=yes "
	for flags, want := range map[string]string{
		"diag@127.0.0.1 id":              "(diag)",
		"-tt diag@127.0.0.1 id":          "PTY allocation request failed",
		"-W 127.0.0.1:22 diag@127.0.0.1": "administratively prohibited",
		"-o ExitOnForwardFailure=yes -R 9000:127.0.0.1:22 diag@127.0.0.1 id": "forwarding failed",
	} {
		if out := h.Run(t, login+"-i id_ed25519 "+flags+" </dev/null 2>&1 || :"); !strings.Contains(out, want) {
			t.Errorf("ssh %s: %s", flags, out)
		}
	}

	// The authority itself gets no further than the gate, whatever it signs.
	h.Run(t, "cd /root; ssh-keygen -y -f id_ed25519 >id_ed25519.pub; ssh-keygen -q -s ca -I mallory -n auscult-gate id_ed25519")
	for _, command := range []string{"", "id", "'auscult-gate a --policy /dev/null'"} {
		if out := h.Run(t, login+"-i id_ed25519 auscult-gate@127.0.0.1 "+command+" </dev/null 2>&1 || :"); !strings.Contains(out, "serves only a team server") {
			t.Errorf("%q: %s", command, out)
		}
	}
	h.Run(t, "cd /root; rm /usr/local/bin/ssh; auscult harden self --remove --config admin.toml --ssh-config ssh_config; test ! -e /usr/local/libexec/auscult")
}
