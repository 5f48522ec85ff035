package main

import "github.com/auscult/auscult/test/lab"

const commandSettings = `tools.toolsets = ['command', 'probe']
probe.targets = ['http://127.0.0.1/', 'http://127.0.0.1/large', 'localhost:80', '127.0.0.1:8443']`

// commandCases race each command line against itself, on a small input and a large one.
func commandCases() (cases []benchCase) {
	near := goal{Classic: 1.2}
	add := func(staged load, size string, linesAndWants ...[2]string) {
		staged.Settings = commandSettings
		for _, each := range linesAndWants {
			cases = append(cases, benchCase{
				Name: "run_command " + each[0] + ", " + size, Tool: "run_command", Args: lab.Args{"command": each[0]},
				Classic: each[0], Want: each[1], Load: staged, Local: near, SSH: near,
			})
		}
	}
	add(load{Up: "true", Down: "true"}, "small",
		[2]string{"uptime", "load"}, [2]string{"df -h", "overlay"}, [2]string{"ps aux", "systemd"}, [2]string{"ls -l /etc/nginx", "nginx.conf"},
		[2]string{"ss -tlnp", "sshd"}, [2]string{"systemctl status nginx", "running"}, [2]string{"journalctl -n 50", "systemd"},
		[2]string{"grep -i error /var/log/dpkg.log", "libgpg"})
	add(sleepers, "1,000 processes", [2]string{"ps aux", "systemd"})
	add(load{Down: "rm -r /srv/many", Up: `mkdir /srv/many; cd /srv/many; seq -f f%06g $((100000 * SCALE)) | xargs touch`}, "100,000 files",
		[2]string{"ls -l /srv/many", "f000001"}, [2]string{"du -sh /srv/many", "many"}, [2]string{"find /srv/many -mtime -1", "many/f"})
	add(gigabyteOfLog(), "1 GB", [2]string{"grep segfault " + bigLog, "libc.so.6"}, [2]string{"tail -n 50 " + bigLog, "web1"})
	return cases
}

// probeCases go from the lab host to itself.
func probeCases() (cases []benchCase) {
	servers := load{Settings: commandSettings, Down: "rm /var/www/html/large /etc/nginx/conf.d/tls.conf; systemctl reload nginx", Up: `cd /etc/nginx
		truncate -s $((500 * SCALE))M /var/www/html/large
		openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=bench -keyout bench.key -out bench.pem 2>/dev/null
		echo 'server { listen 8443 ssl; ssl_certificate bench.pem; ssl_certificate_key bench.key; }' >conf.d/tls.conf; systemctl restart nginx`}
	const curl = "curl -so /dev/null -w %{http_code} "
	for _, c := range []struct{ name, target, check, classic, want string }{
		{"dns", "localhost", "dns", "getent ahosts localhost", "127.0.0.1"},
		{"tcp", "localhost:80", "tcp", "bash -c ': <>/dev/tcp/localhost/80 && echo connected'", "connected"},
		{"tls", "127.0.0.1:8443", "tls", "openssl s_client -showcerts -connect 127.0.0.1:8443", "bench"},
		{"http, small", "http://127.0.0.1/", "http", curl + "http://127.0.0.1/", "200"},
		{"http, 500 MB", "http://127.0.0.1/large", "http", curl + "http://127.0.0.1/large", "200"},
		{"ping", "127.0.0.1", "ping", "ping -n -c 3 -i 0.2 127.0.0.1", "3 "},
		{"traceroute", "127.0.0.1", "traceroute", "traceroute -n -q 1 127.0.0.1", "127.0.0.1"},
	} {
		near := goal{Classic: 1.2}
		cases = append(cases, benchCase{
			Name: "net_probe " + c.name, Tool: "net_probe", Args: lab.Args{"target": c.target, "check": c.check},
			Classic: c.classic, Want: c.want, Load: servers, Local: near, SSH: near,
		})
	}
	return cases
}
