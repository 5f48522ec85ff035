# host: locked
# image: full
# slow: yes
# expect: postgres.lock_wait postgresql@15-main.service idle INSERT
start postgresql
await su postgres -c 'psql -c "create table orders (id int)"'
unit report User=postgres "ExecStart=/bin/sh -c '(echo \"begin; lock orders;\"; sleep 1d) | psql'"
unit import User=postgres 'ExecStart=/usr/bin/psql -c "insert into orders values (1)"'
start report
await pgrep -f '^postgres.*idle in transaction'
start import
await pgrep -f '^postgres.*INSERT waiting'
sleep 1.2 # its one check for a deadlock
