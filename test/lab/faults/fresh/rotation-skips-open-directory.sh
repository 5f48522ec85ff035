# host: storage
# expect: log.rotation|unit.failed /var/log/fax
install -d -m 777 /var/log/fax
yes 'page sent' | head -c 30M >/var/log/fax/gateway.log
printf '/var/log/fax/*.log {\n\tdaily\n\trotate 7\n}\n' >/etc/logrotate.d/fax
fails logrotate
