# host: access
# expect: http.origin stockdb.service basket.service sequence /order
# so: basket.service RuntimeError
# so: basket.service 500
# The service's own error hides the reason, which only the server that it calls logs.
program /opt/stockdb/run <<'END'
#!/usr/bin/python3
import logging, socketserver
class Handler(socketserver.BaseRequestHandler):
    def handle(_): logging.error("sequence order_id is exhausted")
socketserver.TCPServer(("127.0.0.1", 8122), Handler).serve_forever()
END
program /opt/basket/run <<'END'
#!/usr/bin/python3
import http.server, logging, socket
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        with socket.create_connection(("127.0.0.1", 8122)) as db: db.recv(1)
        try: raise RuntimeError("database request failed")
        except RuntimeError: logging.exception("request failed")
        self.send_response(500)
        self.end_headers()
http.server.HTTPServer(("127.0.0.1", 8123), Handler).serve_forever()
END
unit stockdb ExecStart=/opt/stockdb/run
unit basket ExecStart=/opt/basket/run
start stockdb basket
await listening 8122
await listening 8123
curl -s 'localhost:8123/order?try=[1-8]' >/dev/null
await logged basket 'try=8'
