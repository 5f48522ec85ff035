# host: refused
# slow: yes
# expect: http.refused nginx.service 404 /srv/site/current releases/41
# A clean-up has removed the release that is served.
mkdir -p /srv/site/releases
ln -s releases/41 /srv/site/current
echo 'server { listen 8125; root /srv/site/current; }' >/etc/nginx/conf.d/site.conf
systemctl reload nginx
await listening 8125
curl -s 'localhost:8125/{app.js,about.html}?try=[1-4]' >/dev/null
await grep 'about.html?try=4' /var/log/nginx/access.log
