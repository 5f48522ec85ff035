# host: network
# expect: port.accept_queue 8104 full tickets.service backlog
program /opt/tickets/run <<'END'
#!/usr/bin/python3
import socket, time
server = socket.create_server(("", 8104), backlog=4)
time.sleep(1e5)
END
unit tickets ExecStart=/opt/tickets/run
start tickets
await listening 8104
for _ in 1 2 3 4 5; do socat -u /dev/null TCP:127.0.0.1:8104; done
