# host: cpu
# expect: unit.needs_reload meter-reader
unit meter-reader Environment=INTERVAL=60 'ExecStart=/bin/sleep infinity'
start meter-reader
sleep 1
sed -i s/=60/=5/ /etc/systemd/system/meter-reader.service
