# host: access
# expect: lock.stale /var/lib/tracker/server.pid
mkdir -p /var/lib/tracker
echo 48213 >/var/lib/tracker/server.pid
program /opt/tracker/server <<'END'
#!/bin/sh
echo "=> Booting application server"
[ ! -e /var/lib/tracker/server.pid ] || { echo "A server is already running. Check /var/lib/tracker/server.pid."; echo Exiting; exit 1; }
exec sleep infinity
END
unit tracker ExecStart=/opt/tracker/server
fails tracker
