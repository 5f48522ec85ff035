# host: running
# expect: mount.read_only /srv/ledger
# so: books.service Read-only
volume /srv/ledger size=8m
mount -o remount,bind,ro /srv/ledger
unit books "ExecStart=/bin/sh -c 'while :; do date >/srv/ledger/today; sleep 2; done'"
start books
await logged books read-only
