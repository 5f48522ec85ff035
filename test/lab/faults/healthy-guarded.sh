# host: guarded
# image: full
# A default-deny firewall, a list of allowed sources, databases on loopback, idle links, certificates that nothing
# presents, and errors that passed, or whose service was stopped.
nft -f - <<'END'
table inet filter {
	chain input {
		type filter hook input priority 0; policy drop;
		ct state established,related accept
		ct state invalid counter drop
		iif lo accept
		ip saddr 192.0.2.7 counter drop
		tcp dport { 22, 80, 8445 } accept
		ip saddr 192.0.2.0/24 tcp dport 9100 accept
		tcp dport 9100 drop
		tcp dport 23 drop
	}
}
END
unit metrics 'ExecStart=/usr/bin/socat TCP-LISTEN:9100,fork OPEN:/dev/null'
unit admin 'ExecStart=/usr/bin/socat TCP-LISTEN:9200,fork OPEN:/dev/null'
unit warmup "ExecStart=/bin/sh -c 'socat - TCP:127.0.0.1:9300; curl -sS http://telemetry.example; while sleep 0.2; do echo ERROR cache miss; done'"
unit retired "ExecStart=/bin/sh -c 'while sleep 0.1; do socat - TCP:127.0.0.1:9301; done'"
start redis-server metrics admin warmup retired
await sh -c 'test "$(journalctl -u retired | grep -c refused)" -gt 3'
systemctl stop retired
ip link add spare0 type veth peer name spare1
ip link add guests type bridge
ip address add 172.29.0.1/24 dev guests
ip link set guests up
certificate /etc/nginx/tls/old -1
certificate /etc/nginx/tls/site 90
cat /etc/nginx/tls/old.crt /etc/nginx/tls/site.crt >/etc/nginx/tls/clients.pem
echo 'server { listen 8446 ssl; ssl_certificate /etc/nginx/tls/old.crt; location / { proxy_pass http://127.0.0.1:9400; } }' >/etc/nginx/sites-available/old
cat >/etc/nginx/conf.d/site.conf <<'END'
upstream app { server 127.0.0.1:9200; server 127.0.0.1:9201 backup; }
server {
	listen 8445 ssl;
	# ssl_certificate /etc/nginx/tls/old.crt;
	ssl_certificate /etc/nginx/tls/site.crt;
	ssl_certificate_key /etc/nginx/tls/site.key;
	ssl_client_certificate /etc/nginx/tls/clients.pem;
	location / { proxy_pass http://app; }
}
END
systemctl reload nginx
await listening 8445
await sh -c 'test "$(journalctl -u warmup | grep -c ERROR)" -gt 3'
