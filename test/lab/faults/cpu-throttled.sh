# host: running
# expect: cpu.throttled encoder.service CPUQuota=3%
unit encoder 'ExecStart=/bin/sh -c "while :; do :; done"' CPUQuota=3%
start encoder
sleep 1
