# host: first
# expect: unit.crash_loop mailer.service handshake
unit mailer 'ExecStart=/bin/sh -c "echo fatal: handshake rejected by peer; exit 4"' Restart=always RestartSec=2 '[Unit]' StartLimitIntervalSec=0
start mailer
await logged mailer 'restart counter is at 2'
