# host: focus
# ask: --since 10m --until 0s
# expect: disk.was_full /srv/spool
# so: printer.service space
volume /srv/spool size=2m
unit printer Type=oneshot RemainAfterExit=yes 'ExecStart=/bin/cp /bin/ls /srv/spool/job'
cat /dev/zero >/srv/spool/burst 2>/dev/null || :
fails printer
rm /srv/spool/burst
start printer
sleep 1
