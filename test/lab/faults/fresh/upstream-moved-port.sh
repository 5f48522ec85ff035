# host: ports
# expect: port.no_listener|port.wrong_address 7411
# The application now listens on 7412, and the proxy was not told.
unit bookings 'ExecStart=/usr/bin/python3 -m http.server -b 127.0.0.1 7412'
start bookings
cat >/etc/nginx/conf.d/bookings.conf <<'END'
upstream bookings { server 127.0.0.1:7411; }
server { listen 7410; error_log /var/log/nginx/bookings.err; location / { proxy_pass http://bookings; } }
END
systemctl restart nginx
await listening 7412
for _ in 1 2 3 4 5 6; do curl -so /dev/null http://127.0.0.1:7410/rooms; done
