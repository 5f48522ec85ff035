# host: cascades
# expect: unit.stopped tokens.service
# so: signin.service refused
unit tokens 'ExecStart=/usr/bin/socat TCP-LISTEN:7002,fork OPEN:/dev/null' SuccessExitStatus=143
unit signin 'ExecStart=/bin/sh -c "while :; do socat -u OPEN:/dev/null TCP:127.0.0.1:7002; sleep 2; done"'
start tokens
systemctl stop tokens
start signin
await logged signin refused
