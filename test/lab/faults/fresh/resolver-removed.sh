# host: network
# expect: dns.broken 127.0.0.53
# so: price-feed
# resolv.conf still names the stub of a resolver that is no longer installed.
printf 'nameserver 127.0.0.53\noptions edns0 trust-ad\nsearch corp.example\n' >/etc/resolv.conf
unit price-feed Type=oneshot 'ExecStart=/usr/bin/curl -sS https://feeds.corp.example/prices.csv'
fails price-feed
