# host: network
# expect: dns.broken /etc/resolv.conf 127.0.0.9
# so: feeds.service feeds.example
echo 'nameserver 127.0.0.9' >/etc/resolv.conf
unit feeds 'ExecStart=/usr/bin/curl -sS http://feeds.example/'
fails feeds
