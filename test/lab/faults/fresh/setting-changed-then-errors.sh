# host: change
# expect: change.before_errors /etc/checkout/payments.ini
# The service stays up, and its errors name no file.
mkdir /etc/checkout
echo 'currency = EUR' >/etc/checkout/payments.ini
touch -d '30 days ago' /etc/checkout/payments.ini
program /opt/checkout/run <<'END'
#!/bin/sh
while sleep 0.3; do
	if grep -q 'EUR$' /etc/checkout/payments.ini; then echo "INFO charge accepted"; else echo "ERROR charge declined: unsupported currency"; fi
done
END
unit checkout ExecStart=/opt/checkout/run
start checkout
sleep 5
echo 'currency = EURO' >/etc/checkout/payments.ini
await sh -c '[ "$(journalctl -u checkout | grep -c declined)" -ge 25 ]'
