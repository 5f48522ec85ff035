# host: healthy-web
# Steady traffic with some 404s, a finished job, a full read-only image, an old error and a job that recovered.
certificate /etc/ssl/site/www 80
echo 'server { listen 443 ssl; ssl_certificate /etc/ssl/site/www.crt; ssl_certificate_key /etc/ssl/site/www.key; location / { proxy_pass http://127.0.0.1:7500; } }' >/etc/nginx/conf.d/www.conf
unit site WorkingDirectory=/var/www/html 'ExecStart=/usr/bin/python3 -m http.server -b 127.0.0.1 7500'
start site
await listening 7500
systemctl restart nginx
echo '2024/02/11 03:12:44 [error] 611#611: *9 connect() failed (111: Connection refused) while connecting to upstream, upstream: "http://127.0.0.1:7499/"' >>/var/log/nginx/error.log
unit visitors 'ExecStart=/bin/sh -c "while sleep 0.3; do curl -sk https://127.0.0.1/ https://127.0.0.1/favicon.ico http://127.0.0.1/wp-login.php >/dev/null; done"'
unit warm-cache Type=oneshot 'ExecStart=/bin/echo "warmed 412 pages, 0 errors, 0 failed"'
unit sitemap Type=oneshot 'ExecStart=/bin/cat /var/www/pages.txt'
start visitors warm-cache sitemap
echo / >/var/www/pages.txt
systemctl start sitemap
volume /opt/assets-image size=4m
head -c 4M /dev/zero >/opt/assets-image/bundle
mount --options-source disable -o remount,ro tmpfs /opt/assets-image
echo 'Kept in version control.' >/etc/cron.d/README.md
sleep 8
