# host: healthy
unit migrate Type=oneshot RemainAfterExit=yes 'ExecStart=/bin/echo 0 errors'
unit recycler 'ExecStart=/bin/sleep 1' Restart=always '[Unit]' StartLimitIntervalSec=0
volume /opt/image size=1m
cat /dev/zero >/opt/image/blob 2>/dev/null || :
mount -o remount,bind,ro /opt/image
start migrate recycler
