# host: cascades
# expect: unit.environment_file /etc/portal.vars
# so: nginx.service refused
unit portal 'ExecStart=/usr/bin/python3 -m http.server 8070' EnvironmentFile=/etc/portal.vars
echo 'server { listen 8071; location / { proxy_pass http://127.0.0.1:8070; } }' >/etc/nginx/conf.d/portal.conf
systemctl reload nginx
await listening 8071
fails portal
curl -s localhost:8071
