# host: ports
# expect: socket.close_wait rates-poller
program /opt/rates/poll <<'END'
#!/usr/bin/python3 -u
import socket, time
peer = socket.create_server(("127.0.0.1", 7440))
pool = []
for _ in range(180):
    pool.append(socket.create_connection(("127.0.0.1", 7440)))
    peer.accept()[0].close()
print("pool ready")
time.sleep(1e6)
END
unit rates-poller ExecStart=/opt/rates/poll
start rates-poller
await logged rates-poller ready
