# host: databases
# image: full
# slow: yes
# expect: port.in_use redis-server.service 6379 tunnel.service
unit tunnel 'ExecStart=/usr/bin/socat TCP-LISTEN:6379,fork OPEN:/dev/null'
start tunnel
await listening 6379
fails redis-server
