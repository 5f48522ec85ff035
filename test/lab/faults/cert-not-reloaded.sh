# host: containers
# image: full
# expect: server.not_reloaded nginx.service /srv/tls/blog.crt
certificate /srv/tls/blog -1
echo 'server { listen 8444 ssl; ssl_certificate /srv/tls/blog.crt; ssl_certificate_key /srv/tls/blog.key; }' >/etc/nginx/conf.d/blog.conf
systemctl restart nginx
sleep 4
certificate /srv/tls/blog 90
