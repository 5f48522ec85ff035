//go:build lab

package lab_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/auscult/auscult/internal/server/servertest"
	"github.com/auscult/auscult/test/lab"
)

const (
	serviceHome   = "/var/lib/auscult-server"
	serviceConfig = serviceHome + "/.config/auscult/config.toml"
	serviceRoles  = `
[server]
url = "https://auscult.example.com"
behind_proxy = true

[paths]
read = ["/srv/logs"]

[hosts.web]
ssh = "127.0.0.1"
user = "diag"

[hosts.gated]
ssh = "127.0.0.1"
mode = "gate"
gate_key = "~/gate_key"

# It takes connections, and never speaks.
[hosts.mute]
ssh = "ssh://127.0.0.1:2200"

[roles.app-logs]
hosts = ["web", "gated"]
tools = ["file_read", "log_search"]
paths = ["/srv/logs/app"]
ssh_user = "root"
ssh_key = "~/root_key"
`
)

// serviceHost runs the server as docs/server.md installs it, behind nginx. The host is its own fleet.
func serviceHost(t *testing.T) (*lab.Host, http.RoundTripper) {
	h := lab.Up(t, lab.BaseImage)
	if err := h.InstallServer(); err != nil {
		t.Fatal(err)
	}
	for from, to := range map[string]string{"auscult-server.service": "/etc/systemd/system/auscult-server.service", "nginx.conf": "/etc/nginx/conf.d/auscult.conf"} {
		text, err := os.ReadFile(filepath.Join(lab.ModuleDir(), "deploy", from))
		if err != nil {
			t.Fatal(err)
		}
		h.Write(t, to, string(text), 0o644)
	}
	h.Write(t, serviceConfig, serviceRoles, 0o644)
	h.Write(t, "/etc/auscult/gate.toml", "paths.read = ['/srv/logs']\n", 0o644)
	certificate := h.Run(t, `useradd --system --home-dir `+serviceHome+` --shell /usr/sbin/nologin auscult
		cd `+serviceHome+`; mkdir .ssh
		for key in .ssh/id_ed25519 root_key gate_key; do ssh-keygen -q -t ed25519 -N '' -f $key; done
		echo "127.0.0.1 $(cat /etc/ssh/ssh_host_ed25519_key.pub)" > .ssh/known_hosts
		useradd -m -p '*' auscult-gate; mkdir -p ~auscult-gate/.ssh ~diag/.ssh /root/.ssh
		echo "restrict,command=\"/usr/local/bin/auscult gate --caller server\" $(cat gate_key.pub)" > ~auscult-gate/.ssh/authorized_keys
		cat .ssh/id_ed25519.pub >> ~diag/.ssh/authorized_keys; cat root_key.pub >> /root/.ssh/authorized_keys
		chown -R auscult: .
		mkdir -p /srv/logs/app; cd /srv/logs; echo open > app/open.log; echo closed > app/closed.log; chmod 600 app/closed.log
		echo other > other.log; ln -s ../other.log app/link.log
		systemd-run -q python3 -c 'import socket, time; s = socket.create_server(("127.0.0.1", 2200)); time.sleep(3600)'
		openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=lab -addext subjectAltName=DNS:auscult.example.com \
			-keyout /etc/ssl/private/auscult.key -out /etc/ssl/auscult.pem 2>/dev/null
		systemctl daemon-reload; systemctl restart nginx
		systemctl enable -q --now auscult-server || { journalctl -u auscult-server >&2; exit 1; }
		cat /etc/ssl/auscult.pem`)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(certificate))
	return h, &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, h.Addr+":443")
	}}
}

func TestServerAsAService(t *testing.T) {
	t.Parallel()
	h, transport := serviceHost(t)
	const admin = "sudo -u auscult auscult-server "
	connect := func(name, role, revision string, o *sdk.ClientOptions) servertest.Session {
		token := h.Run(t, admin+"token create --name "+name+" --role "+role)
		return servertest.Connect(t, "https://auscult.example.com/mcp", transport, token, revision, o)
	}
	want := func(got, text string) {
		t.Helper()
		if !strings.Contains(got, text) {
			t.Errorf("want %q in: %s", text, got)
		}
	}
	progress := make(chan struct{}, 100)
	alice := connect("alice", "viewer", servertest.Stateless, &sdk.ClientOptions{
		ProgressNotificationHandler: func(context.Context, *sdk.ProgressNotificationClientRequest) { progress <- struct{}{} },
	})
	bob := connect("bob", "app-logs", servertest.Stateful, nil)
	read := func(s servertest.Session, host, name string) string {
		return s.Ask(t.Context(), "file_read", "host", host, "path", "/srv/logs/"+name)
	}

	// Each has its own login, and a role's paths hold over SSH and through a gate.
	want(alice.Ask(t.Context(), "diagnose", "host", "web"), "checks")
	want(read(bob, "web", "app/closed.log"), "1  closed")
	want(read(alice, "web", "app/closed.log"), "permission denied")
	for _, host := range []string{"web", "gated"} {
		want(read(alice, host, "app/link.log"), "1  other")
		want(read(bob, host, "app/open.log"), "1  open")
		want(read(bob, host, "app/link.log"), "the role's paths")
		want(bob.Ask(t.Context(), "log_search", "host", host, "unit", "nginx"), "no journal")
	}
	want(h.Run(t, "journalctl -o cat -t auscult -t auscult-gate"), "bob probe")

	// A broken file fails the reload and changes nothing; a good one holds at once.
	if _, err := h.Try(lab.Root, "echo 'tols = []' >> "+serviceConfig+"; systemctl reload auscult-server"); err == nil {
		t.Error("a broken file was reloaded")
	}
	want(read(bob, "web", "app/open.log"), "1  open")
	h.Run(t, `sed -i '$d; s/"web", "gated"/"gated"/' `+serviceConfig+"; systemctl reload auscult-server")
	h.Await(t, "journalctl -u auscult-server | grep -q reloaded")
	want(read(bob, "web", "app/open.log"), "is not allowed")
	h.Run(t, admin+"token revoke bob")
	want(read(bob, "gated", "app/open.log"), "error: ")

	// Progress passes the proxy as it comes, and stopping the unit lets the call end by itself.
	slow, ended := &sdk.CallToolParams{Name: "system_info", Arguments: lab.Args{"host": "mute"}}, make(chan string)
	slow.SetProgressToken("p")
	go func() {
		result, err := alice.CallTool(t.Context(), slow)
		text, _ := json.Marshal([]any{result, err})
		ended <- string(text)
	}()
	select {
	case <-progress:
	case early := <-ended:
		t.Fatal("no progress came before: " + early)
	}
	// A denial holds even while the check fails on something else, and a spool would outlive the unit.
	h.Run(t, `printf '[roles.out]\ndeny = true\nusers = ["carol"]\n[server.ssh]\nca_agent = "/none"\n' >> `+serviceConfig+`
		! systemctl reload auscult-server; sudo -u auscult sh -c 'mkdir /dev/shm/spool; : > /dev/shm/spool/records'`)
	h.Await(t, `[ "$(journalctl -u auscult-server | grep -c '"reloaded"')" = 2 ]`)
	h.Run(t, "systemctl stop --no-block auscult-server")
	h.Await(t, "journalctl -u auscult-server | grep -q draining")
	h.Run(t, "systemctl stop 'run-*.service'")
	want(<-ended, "unavailable")
	h.Await(t, `[ "$(systemctl show -P ActiveState auscult-server)" = inactive ] && ! pgrep -u auscult`)

	want(h.Run(t, "sudo -u auscult auscult audit verify"), "records")
	h.Run(t, "test -e /dev/shm/spool/records")
	printed := regexp.MustCompile(serviceConfig + "|correct ca_agent|Set up the console|/welcome#") // for a person, beside the log
	for line := range strings.Lines(h.Run(t, "journalctl -o cat -t auscult-server")) {
		// The first start prints the set-up link, which is the only token that may show.
		if strings.Contains(strings.Replace(line, "/welcome#auscult_", "", 1), "auscult_") || !json.Valid([]byte(line)) && !printed.MatchString(line) {
			t.Errorf("in the log: %s", line)
		}
	}
	t.Log(h.Run(t, "systemd-analyze security --threshold=20 auscult-server | tail -1; systemd-analyze security --threshold=20 auscult-server >/dev/null"))
}
