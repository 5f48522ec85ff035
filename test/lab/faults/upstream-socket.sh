# host: network
# expect: port.no_listener /run/ledger/api.sock teller.service
unit teller 'ExecStart=/bin/sh -c "while :; do socat - UNIX-CONNECT:/run/ledger/api.sock; sleep 1; done"'
start teller
await sh -c 'test "$(journalctl -u teller | grep -c api.sock)" -gt 1'
