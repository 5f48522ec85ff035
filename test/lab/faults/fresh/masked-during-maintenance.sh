# host: jobs
# ask: --unit label-printer
# expect: unit.masked spool-broker
printf '[Service]\nExecStart=/bin/sleep infinity\n' >/lib/systemd/system/spool-broker.service
unit label-printer '[Unit]' Requires=spool-broker.service After=spool-broker.service '[Service]' 'ExecStart=/bin/sleep infinity' '[Install]' WantedBy=multi-user.target
systemctl enable label-printer 2>/dev/null
systemctl mask spool-broker 2>/dev/null
start label-printer
