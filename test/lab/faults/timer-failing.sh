# host: units
# expect: unit.failed offsite.service offsite.timer rejected
unit offsite Type=oneshot 'ExecStart=/bin/sh -c "echo upload rejected; exit 12"'
unit offsite.timer '[Timer]' OnActiveSec=0 AccuracySec=1ms
start offsite.timer
await failed offsite
