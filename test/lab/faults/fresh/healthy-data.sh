# host: healthy-data
# image: full
# Databases under load, with the errors that applications cause every day, and containers that run or have finished.
systemctl start postgresql redis-server docker
await su postgres -c 'pgbench -qi postgres'
unit orders-load User=postgres 'ExecStart=/usr/bin/pgbench -n -c 4 -R 40 -T 600 postgres'
unit cache-load 'ExecStart=/usr/bin/redis-cli -r -1 -i 0.02 incr visits' StandardOutput=null
start orders-load cache-load
for _ in 1 2 3; do su postgres -c 'psql -c "insert into pgbench_branches values (1, 0)"' 2>/dev/null || :; done
box docker
docker run -d --network none --name sidecar --health-cmd 'exit 0' --health-interval 5s box /bin/sh -c 'sleep 100000'
docker run --network none --name one-off box /bin/sh -c 'echo done'
docker run -d --network none --name previous-release box /bin/sh -c 'sleep 100000'
docker stop -t 1 previous-release
sleep 3
