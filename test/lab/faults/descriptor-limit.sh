# host: first
# expect: process.descriptors gateway.service LimitNOFILE=64 sockets
program /opt/gateway/run <<'END'
#!/usr/bin/python3 -u
import socket, time
held = []
try:
    while True:
        held.append(socket.socket())
except OSError as e:
    print("accept:", e)
time.sleep(1e5)
END
unit gateway ExecStart=/opt/gateway/run LimitNOFILE=64
start gateway
await logged gateway accept:
