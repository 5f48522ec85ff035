# host: network
# expect: port.no_listener 9101 upstream nginx.service /etc/nginx/conf.d/catalog.conf
# so: nginx.service 9101
echo 'server { listen 8101; location / { proxy_pass http://127.0.0.1:9101; } }' >/etc/nginx/conf.d/catalog.conf
systemctl reload nginx
await listening 8101
curl -s localhost:8101 >/dev/null
