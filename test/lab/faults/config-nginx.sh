# host: start
# expect: unit.config nginx.service /etc/nginx/conf.d/tuning.conf gzipp
printf '# tuning\ngzipp on;\n' >/etc/nginx/conf.d/tuning.conf
systemctl stop nginx
fails nginx
