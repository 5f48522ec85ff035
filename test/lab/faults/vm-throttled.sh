# host: kernel
# image: vm
# expect: cpu.throttled spin.service CPUQuota=2%
unit spin 'ExecStart=/bin/sh -c "while :; do :; done"' CPUQuota=2%
start spin
