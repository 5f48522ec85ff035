# host: network
# expect: socket.close_wait chat.service CLOSE_WAIT 8105
program /opt/chat/run <<'END'
#!/usr/bin/python3
import socket
server, held = socket.create_server(("", 8105)), []
while True:
    held.append(server.accept())
END
unit chat ExecStart=/opt/chat/run
start chat
await listening 8105
python3 -c 'import socket; [socket.create_connection(("127.0.0.1", 8105)).close() for _ in range(60)]'
