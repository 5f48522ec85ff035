# host: jobs
# expect: unit.failed|path.missing offsite-copy /srv/wiki/attachments
unit offsite-copy Type=oneshot 'ExecStart=/bin/tar -czf /var/backups/wiki.tgz /srv/wiki/attachments'
unit offsite-copy.timer '[Timer]' OnActiveSec=1 OnCalendar=daily AccuracySec=100ms
start offsite-copy.timer
await failed offsite-copy
