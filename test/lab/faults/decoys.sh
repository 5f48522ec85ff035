# host: healthy
# What looks like a fault and is none. The score stages it beside every fault.
unit migrate Type=oneshot RemainAfterExit=yes 'ExecStart=/bin/echo 0 errors'
unit recycler 'ExecStart=/bin/sleep 1' Restart=always '[Unit]' StartLimitIntervalSec=0
unit spare 'ExecStart=/bin/sleep 1d' '[Unit]' Requires=spare-db.service
unit spare-db 'ExecStart=/bin/sleep 1d'
unit flaky Type=oneshot 'ExecStart=/bin/sh -c "test -e /run/mended || { echo No space left on device; exit 1; }"'
program /opt/noisy/run <<'END'
#!/bin/sh
echo 'WARN /etc/noisy/local.conf: No such file or directory, using defaults'
echo 'ERROR client 203.0.113.9 sent a bad request: Connection reset by peer'
echo 'ERROR login for mallory: permission denied'
exec sleep 1d
END
unit noisy ExecStart=/opt/noisy/run User=daemon
volume /opt/image size=1m
cat /dev/zero >/opt/image/blob 2>/dev/null || :
mount -o remount,bind,ro /opt/image
echo 31998 >/run/retired.pid
echo '0 3 * * * root true' >/etc/cron.d/retired.dpkg-old
fails flaky
touch /run/mended
start migrate recycler noisy flaky
