# host: first
# expect: disk.deleted_open orders-export.service export.tmp
# so: orders-db.service space
# so: orders-api.service requires
volume /var/lib/orders size=16m
unit orders-export 'ExecStart=/bin/sh -c "exec 3>/var/lib/orders/export.tmp; rm /var/lib/orders/export.tmp; cat /dev/zero >&3 2>/dev/null; echo held; exec sleep 1d"'
unit orders-db Type=oneshot "ExecStart=/usr/bin/python3 -c \"import os; os.write(os.open('/var/lib/orders/wal', 65), bytes(9999))\""
unit orders-api 'ExecStart=/bin/sleep 1d' '[Unit]' Requires=orders-db.service After=orders-db.service
start orders-export
await logged orders-export held
start orders-api
