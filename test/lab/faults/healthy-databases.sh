# host: healthy-databases
# image: full
# slow: yes
start postgresql redis-server
await su postgres -c 'psql -c "select 1"'
unit queries 'ExecStart=/bin/sh -c "while :; do psql -c \"select 1/0\" -c \"select count(*) from generate_series(1, 99999)\"; redis-cli incr n; sleep 0.2; done"' User=postgres StandardOutput=null StandardError=null
start queries
sleep 2
