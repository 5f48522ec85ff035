# host: healthy-cache
# slow: yes
# A limit that the page cache fills, a disk at 80%, and a large file that is held open.
volume /srv/data size=20m
head -c 16M /dev/zero >/srv/data/table
unit scanner 'ExecStart=/bin/sh -c "exec 3</srv/data/table; head -c 120M /dev/zero >/var/tmp/scan; while :; do cat /var/tmp/scan >/dev/null; echo pass; sleep 1; done"' MemoryMax=64M
start scanner
await logged scanner pass
