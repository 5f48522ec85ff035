# host: running
# expect: process.stopped catalog.service
# so: 8090
# so: checkout.service timed
unit catalog 'ExecStart=/usr/bin/socat TCP-LISTEN:8090,fork OPEN:/dev/null'
unit checkout 'ExecStart=/usr/bin/curl -sS -m 0.5 http://127.0.0.1:8090/'
start catalog
await listening 8090
systemctl kill -s STOP catalog
fails checkout
