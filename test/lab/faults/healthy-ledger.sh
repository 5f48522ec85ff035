# host: healthy-ledger
# image: full
# slow: yes
# Short transactions that queue for one row, a cache that evicts, and a client that started before its database.
printf 'maxmemory 3mb\nmaxmemory-policy allkeys-lru\n' >>/etc/redis/redis.conf
program /opt/ledger/post <<'END'
#!/bin/sh
until psql -qc 'select from account'; do sleep 0.5; done
while :; do
	echo 'begin; update account set balance = balance + 1;'
	sleep 0.2
	echo 'commit; insert into account values (1, 0);'
done | psql -q 2>/dev/null
END
unit post@ User=postgres ExecStart=/opt/ledger/post
unit carts "ExecStart=/usr/bin/redis-cli -r -1 -i 0.2 eval \"redis.call('set', redis.call('incr', 'n'), string.rep('x', 200000))\" 0" StandardOutput=null
unit snapshot Type=oneshot 'ExecStart=/usr/bin/redis-cli bgsave'
unit snapshot.timer '[Timer]' OnActiveSec=1 OnUnitActiveSec=3 AccuracySec=1ms
start post@1 post@2 post@3 postgresql redis-server
await su postgres -c 'psql -c "create table account (id int primary key, balance int); insert into account values (1, 0)"'
start carts snapshot.timer
await pgrep -f '^postgres.*UPDATE waiting'
sleep 4
