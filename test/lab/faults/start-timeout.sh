# host: start
# expect: unit.timeout queue.service Type=notify
unit queue 'ExecStart=/bin/sleep 1d' Type=notify TimeoutStartSec=1
fails queue
