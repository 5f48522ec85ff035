# host: access
# expect: cert.expired /srv/tls/store.crt nginx.service sites-available/store
certificate /srv/tls/store -1
echo 'server { listen 8443 ssl; ssl_certificate /srv/tls/store.crt; ssl_certificate_key /srv/tls/store.key; }' >/etc/nginx/sites-available/store
ln -s ../sites-available/store /etc/nginx/sites-enabled/
systemctl reload nginx
await listening 8443
