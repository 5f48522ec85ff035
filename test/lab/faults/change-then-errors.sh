# host: access
# expect: change.before_errors pricing.service /etc/tariffs/rates.ini
mkdir /etc/tariffs
echo 'vat=20' >/etc/tariffs/rates.ini
program /opt/pricing/run <<'END'
#!/bin/sh
echo ready
while sleep 0.3; do grep -q '^vat=[0-9]*$' /etc/tariffs/rates.ini || echo 'ERROR quote failed: bad rate'; done
END
unit pricing 'ExecStart=/opt/pricing/run /etc/tariffs/rates.ini'
start pricing
sleep 2
echo 'vat=twenty' >/etc/tariffs/rates.ini
await sh -c 'test "$(journalctl -u pricing | grep -c ERROR)" -gt 2'
