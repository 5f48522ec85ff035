# host: healthy-workers
# slow: yes
# Short waits on a lock, children that come and go, and descriptors well within their limit.
unit takers 'ExecStart=/bin/sh -c "for i in 1 2 3 4; do while :; do flock /run/turn.lock sleep 0.05; done & done; wait"' TasksMax=64
unit pool 'ExecStart=/usr/bin/python3 -c "import socket, time; s = [socket.socket() for _ in range(600)]; time.sleep(1e5)"' LimitNOFILE=1024
unit often Type=oneshot ExecStart=/bin/true '[Unit]' StartLimitIntervalSec=0
unit often.timer '[Timer]' OnActiveSec=0 OnUnitActiveSec=1 AccuracySec=1ms
start takers pool often.timer
sleep 2
