# host: running
# expect: log.rotation /var/log/tracker.log.1 tracker.service
unit tracker 'ExecStart=/bin/sh -c "exec >>/var/log/tracker.log; while :; do echo tick; sleep 0.5; done"'
start tracker
await test -s /var/log/tracker.log
mv /var/log/tracker.log /var/log/tracker.log.1
touch /var/log/tracker.log
sleep 1
