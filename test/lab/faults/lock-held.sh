# host: units
# expect: lock.held /run/lock/compact.lock manual-compact.service
unit manual-compact 'ExecStart=/usr/bin/flock /run/lock/compact.lock sh -c "echo mine; sleep 1d"'
unit compact Type=oneshot 'ExecStart=/usr/bin/flock -n /run/lock/compact.lock true'
start manual-compact
await logged manual-compact mine$
fails compact
