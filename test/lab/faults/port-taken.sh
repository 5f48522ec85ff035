# host: first
# with: zombies
# expect: port.in_use 8081 debug-proxy.service shop.service
unit debug-proxy 'ExecStart=/usr/bin/socat TCP-LISTEN:8081,fork OPEN:/dev/null'
unit shop 'ExecStart=/usr/bin/python3 -m http.server 8081'
start debug-proxy
await listening 8081
fails shop
