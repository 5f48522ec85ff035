# host: edge
# expect: unit.config storefront.conf
# A deploy leaves out a semicolon. The decoy is a valid file that changed later.
cat >/etc/nginx/conf.d/storefront.conf <<'END'
server {
    listen 8443;
    server_name store.example;
    client_max_body_size 20m
    location / { return 200; }
}
END
echo 'gzip_min_length 512;' >/etc/nginx/conf.d/compression.conf
systemctl restart nginx 2>/dev/null || :
await failed nginx
