# host: ports
# expect: port.accept_queue 7430
program /opt/licence/server <<'END'
#!/usr/bin/python3
import socketserver, time
class Handler(socketserver.BaseRequestHandler):
    def handle(self):
        time.sleep(1e6)
socketserver.TCPServer(("", 7430), Handler).serve_forever()
END
unit licence-server ExecStart=/opt/licence/server
start licence-server
await listening 7430
for _ in 1 2 3 4 5 6 7 8 9 10; do curl -sm 1 http://127.0.0.1:7430/ & done
wait
