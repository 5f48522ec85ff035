# host: processes
# expect: process.lock_wait manual-reindex
systemd-run -q --unit manual-reindex flock /run/lock/catalogue.lock sleep infinity
await sh -c '! flock -n /run/lock/catalogue.lock true'
unit catalogue-refresh Type=oneshot 'ExecStart=/usr/bin/flock /run/lock/catalogue.lock /bin/true'
start --no-block catalogue-refresh
await grep -e '->' /proc/locks
sleep 5
