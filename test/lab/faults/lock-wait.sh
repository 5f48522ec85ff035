# host: running
# expect: process.lock_wait /var/lib/stock.db stock-import.service stock-api.service
unit stock-import 'ExecStart=/usr/bin/flock /var/lib/stock.db sh -c "echo mine; sleep 1d"'
unit stock-api 'ExecStart=/usr/bin/flock /var/lib/stock.db true'
start stock-import
await logged stock-import mine$
start stock-api
