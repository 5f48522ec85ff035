//go:build lab

package lab_test

import (
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/netprobe"
	"github.com/auscult/auscult/test/lab"
)

// Every probe here goes from the lab host to itself. No name server is asked: names come from /etc/hosts alone.
const probedServers = `sed -i 's/^hosts:.*/hosts: files/' /etc/nsswitch.conf
printf '127.0.0.2 app.test other.test\n127.0.1.9 moved.test\n' >>/etc/hosts
mkdir /srv/tls; cd /srv/tls
new='openssl req -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
$new -x509 -subj /CN=lab-ca -keyout ca.key -out ca.pem 2>/dev/null
$new -x509 -subj /CN=app.test -addext subjectAltName=DNS:app.test -keyout self.key -out self.pem 2>/dev/null
$new -subj /CN=app.test -addext subjectAltName=DNS:app.test -keyout app.key -out app.csr 2>/dev/null
for days in 30 -1; do openssl x509 -req -in app.csr -copy_extensions copy -CA ca.pem -CAkey ca.key -days $days 2>/dev/null | cat - ca.pem >app$days.pem; done
cat ca.pem >>/etc/ssl/certs/ca-certificates.crt; cp ca.pem /etc/ssl/certs/$(openssl x509 -hash -noout -in ca.pem).0
cat >/etc/nginx/conf.d/probed.conf <<CONF
server { listen 8080; listen 8443 ssl; ssl_certificate $PWD/app30.pem; ssl_certificate_key $PWD/app.key; access_log /tmp/asked;
	location = /ok { add_header Set-Cookie ZQcookie; return 200 ZQbody; } location = /away { return 302 /followed; } location = /down { return 503; } }
server { listen 8444 ssl; ssl_certificate $PWD/app-1.pem; ssl_certificate_key $PWD/app.key; }
server { listen 8445 ssl; ssl_certificate $PWD/self.pem; ssl_certificate_key $PWD/self.key; }
CONF
systemctl restart nginx
echo 'location
proxy = 127.0.0.1:9' >/root/.curlrc
systemd-run python3 -c 'import socket, time
silent, full = socket.create_server(("", 8500)), socket.create_server(("", 8501), backlog=0)
held = socket.create_connection(("127.0.0.2", 8501)); time.sleep(1e5)'`

const probeList = `tools.toolsets = ['probe']
limits.timeout = '8s'
probe.networks = ['127.0.0.0/24']
probe.targets = ['http://app.test:8080/ok', 'http://app.test:8080/away', 'http://app.test:8080/down', 'https://app.test:8443/ok', 'other.test:8443',
	'https://app.test:8444/', 'app.test:8445', 'http://app.test:8499/', 'http://app.test:8500/', 'http://app.test:8501/', 'missing.test:80',
	'http://moved.test:8080/moved', '127.0.0.0/24']
`

func TestProbesNameTheStepThatFails(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.BaseImage)
	h.Configure(t, probeList)
	h.Run(t, probedServers)
	h.Await(t, "ss -tn | grep :8501")
	lab.Each(t, commandWays, func(t *testing.T, way lab.Way) {
		t.Parallel()
		session := h.MCP(t, way)
		for _, c := range []struct{ target, check, outcome, detail string }{
			{"app.test", "", "passes the dns", "127.0.0.2"},
			{"missing.test:80", "", "fails at the dns", "no address"},
			{"app.test:8080", "", "passes the tcp", "connected to 127.0.0.2:8080"},
			{"http://app.test:8499/", "", "fails at the tcp", "connection refused"},
			{"app.test:8501", "", "fails at the tcp", "no answer in time"},
			{"app.test:8443", "tls", "passes the tls", "CN=lab-ca"},
			{"other.test:8443", "tls", "fails at the tls", "hostname mismatch"},
			{"https://app.test:8444/", "", "fails at the tls", "certificate has expired"},
			{"app.test:8445", "tls", "fails at the tls", "self-signed certificate"},
			{"app.test:8080", "tls", "fails at the tls", "does not speak TLS"},
			{"app.test:8500", "tls", "fails at the tls", "did not finish the handshake"},
			{"https://app.test:8443/ok", "", "passes the http", "status 200"},
			{"http://app.test:8080/away", "", "passes the http", "not followed"},
			{"http://app.test:8080/down", "", "fails at the http", "status 503"},
			{"http://app.test:8500/", "", "fails at the http", "timed out"},
			{"127.0.0.2", "", "passes the ping", "3 of 3 answered"},
			{"app.test", "traceroute", "passes the traceroute", "reached 127.0.0.2 at hop 1"},
			{"http://app.test:8080/ok?unlisted", "", "denied", "not in [probe] targets"},
			{"http://moved.test:8080/moved", "", "denied", "127.0.1.9 is outside [probe] networks"},
		} {
			reply, err := session.Try(t.Context(), "net_probe", lab.Args{"target": c.target, "check": c.check})
			if err != nil || !strings.Contains(reply.Text, c.outcome) || !strings.Contains(reply.Text, c.detail) || strings.Contains(reply.Text, "ZQ") {
				t.Errorf("%v: %v\n%s", c, err, reply.Text)
			}
		}
		r := lab.Data[netprobe.Report](t, h.Call(t, way, "net_probe", "--target", "app.test:8443", "--check", "tls"))
		if len(r.Chain) != 2 || r.Chain[0].Issuer != r.Chain[1].Subject || r.Chain[0].Names[0] != "app.test" {
			t.Errorf("got %+v", r)
		}
		if asked := h.Run(t, "cut -d' ' -f7 /tmp/asked | grep ^/ | sort -u | xargs"); asked != "/away /down /ok" {
			t.Errorf("the server was asked for %s", asked)
		}
	})
}

func TestProbesSayWhatToInstall(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.BaseImage)
	h.Configure(t, "tools.toolsets = ['probe']\nprobe.targets = ['https://127.0.0.1:80/']")
	h.Run(t, "cd /usr/bin; rm curl openssl ping traceroute /usr/sbin/traceroute")
	for check, want := range map[string]string{"http": "install curl", "tls": "install openssl", "ping": "install iputils-ping", "traceroute": "install traceroute"} {
		if r := h.Call(t, lab.SSHRoot, "net_probe", "--target", "https://127.0.0.1:80/", "--check", check); !strings.Contains(r.Error, want) {
			t.Errorf("%s: %s", check, r)
		}
	}
	h.Run(t, "cd /usr/bin; sed -i s/bash$/sh/ /etc/passwd; rm bash; for applet in ping traceroute; do ln -s busybox $applet; done")
	for check, want := range map[string]string{"ping": "3 of 3 answered", "traceroute": "reached 127.0.0.1", "tcp": "install bash"} {
		if r := h.Call(t, lab.SSHRoot, "net_probe", "--target", "127.0.0.1:80", "--check", check); !strings.Contains(r.String(), want) {
			t.Errorf("%s with BusyBox: %s", check, r)
		}
	}
}
