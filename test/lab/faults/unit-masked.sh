# host: units
# expect: unit.masked broker.service consumer.service
ln -s /dev/null /etc/systemd/system/broker.service
unit consumer 'ExecStart=/bin/sleep 1d' '[Unit]' Requires=broker.service
start consumer
