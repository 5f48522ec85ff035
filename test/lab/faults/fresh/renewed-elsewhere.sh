# host: access
# expect: cert.expired /etc/acme/live/portal/fullchain.pem
# The certificate in use is behind a link and a snippet. The decoy has expired too, but nothing uses it.
certificate /etc/acme/archive/portal3 -1
certificate /etc/acme/archive/retired -1
mkdir -p /etc/acme/live/portal
ln -s ../../archive/portal3.crt /etc/acme/live/portal/fullchain.pem
printf 'ssl_certificate /etc/acme/live/portal/fullchain.pem;\nssl_certificate_key /etc/acme/archive/portal3.key;\n' >/etc/nginx/snippets/tls.conf
echo 'server { listen 443 ssl; include snippets/tls.conf; return 200; }' >/etc/nginx/sites-available/portal
ln -s ../sites-available/portal /etc/nginx/sites-enabled/
systemctl restart nginx
