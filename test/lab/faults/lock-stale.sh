# host: units
# expect: lock.stale /run/syncd.pid 31999
echo 31999 >/run/syncd.pid
unit syncd 'ExecStart=/bin/sh -c "echo another instance is running; exit 1"'
fails syncd
