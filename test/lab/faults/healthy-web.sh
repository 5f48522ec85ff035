# host: healthy-web
# slow: yes
unit visitors 'ExecStart=/bin/sh -c "while :; do curl -s -o /dev/null localhost/ localhost/nowhere; done"'
start visitors
await grep nowhere /var/log/nginx/access.log
