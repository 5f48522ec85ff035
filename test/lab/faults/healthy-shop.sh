# host: healthy-shop
# slow: yes
# A rate limit that a scraper runs into, a rare 500, a deploy that dropped requests, a renewal with its reload,
# a certificate that is deployed again unchanged, and jobs that skip their turn.
program /opt/shop/run <<'END'
#!/usr/bin/python3
import http.server, itertools, logging, tempfile
spool, served = tempfile.TemporaryFile(), itertools.count(1)
class Handler(http.server.BaseHTTPRequestHandler):
    def log_message(*_): pass
    def do_GET(self):
        n = next(served)
        if n % 7 == 0: logging.error("card declined for order %d", n)
        if n % 11 == 0: logging.warning("recommendations timed out, showing none")
        self.send_response(500 if n % 40 == 0 else 200)
        self.end_headers()
http.server.ThreadingHTTPServer(("127.0.0.1", 8130), Handler).serve_forever()
END
unit shop ExecStart=/opt/shop/run DynamicUser=yes Restart=always
certificate /srv/tls/shop 20
cat >/etc/nginx/conf.d/shop.conf <<'END'
limit_req_zone $binary_remote_addr zone=search:1m rate=1r/m;
server {
	listen 443 ssl;
	listen 8131;
	ssl_certificate /srv/tls/shop.crt;
	ssl_certificate_key /srv/tls/shop.key;
	location / { proxy_pass http://127.0.0.1:8130; }
	location /search { limit_req zone=search; proxy_pass http://127.0.0.1:8130; }
	location /static { root /var/www/html; }
}
END
printf '%s\n' '* * * * * root flock -n /run/lock/feed sleep 90' '0 3 * * * root tar czf /tmp/etc-$(date +\%F).tgz /etc/nginx' >/etc/cron.d/shop
systemctl restart nginx
curl -s 'localhost:8131/?during-deploy=[1-6]' >/dev/null
start shop
await listening 8130
unit visitors 'ExecStart=/bin/sh -c "while sleep 0.5; do curl -s localhost:8131/{,,cart,search,static/.env}; done"' StandardOutput=null
start visitors
sleep 4
certificate /srv/tls/shop 90
systemctl reload nginx
for user in admin oracle test ubuntu pi git; do ssh -o BatchMode=yes -o StrictHostKeyChecking=no "$user@localhost" 2>/dev/null || :; done
sleep 6
touch /srv/tls/shop.crt
