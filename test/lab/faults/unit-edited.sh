# host: units
# expect: unit.needs_reload ticker.service
unit ticker 'ExecStart=/bin/sleep 1d'
start ticker
sleep 1
echo Nice=5 >>/etc/systemd/system/ticker.service
