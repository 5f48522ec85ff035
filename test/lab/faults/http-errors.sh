# host: software
# expect: http.errors quotes.service 500 /quote
# No proxy and no exception: the journal's record of requests is all there is.
program /opt/quotes/run <<'END'
#!/usr/bin/python3
import http.server
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(500)
        self.end_headers()
http.server.HTTPServer(("127.0.0.1", 8124), Handler).serve_forever()
END
unit quotes ExecStart=/opt/quotes/run
start quotes
await listening 8124
curl -s 'localhost:8124/quote?try=[1-6]' >/dev/null
await logged quotes 'try=6'
