# host: growth
# expect: cpu.throttled transcode
unit transcode 'ExecStart=/bin/sh -c "xz -1 </dev/urandom >/dev/null"'
start transcode
systemctl set-property transcode CPUQuota=5%
sleep 3
