# host: cascades
# expect: process.stopped reindex.service
# so: lookup.service lock /var/lib/index.db
unit reindex 'ExecStart=/usr/bin/flock /var/lib/index.db sh -c "echo mine; sleep 1d"'
unit lookup 'ExecStart=/usr/bin/flock /var/lib/index.db true'
start reindex
await logged reindex mine$
systemctl kill -s STOP reindex
start lookup
