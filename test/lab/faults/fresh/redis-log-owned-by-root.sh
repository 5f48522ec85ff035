# host: stores
# image: full
# expect: path.permission /var/log/redis
# Someone ran the server once by hand, as root.
install -o root -g root -m 644 /dev/null /var/log/redis/redis-server.log
start --no-block redis-server
await logged redis-server 'repeated too quickly'
