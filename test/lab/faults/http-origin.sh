# host: apps
# expect: http.origin signin.service ResponseError maxmemory /login
# so: nginx.service 500
program /opt/signin/run <<'END'
#!/usr/bin/python3
import http.server, logging
class ResponseError(Exception): pass
class Handler(http.server.BaseHTTPRequestHandler):
    def log_error(*_): pass
    def do_GET(self):
        try: raise ResponseError("command not allowed when used memory > 'maxmemory'")
        except ResponseError: logging.exception("request failed")
        self.send_error(500)
http.server.HTTPServer(("127.0.0.1", 8120), Handler).serve_forever()
END
unit signin ExecStart=/opt/signin/run
# First, or it would be a change between the service's start and its errors.
echo 'server { listen 8121; location / { proxy_pass http://127.0.0.1:8120; } }' >/etc/nginx/conf.d/signin.conf
start signin
systemctl reload nginx
await listening 8120
await listening 8121
curl -s 'localhost:8121/login?try=[1-6]' >/dev/null
