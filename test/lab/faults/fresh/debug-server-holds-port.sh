# host: ports
# expect: port.in_use 7400 socat
# The error names no port.
systemd-run -q --scope setsid -f socat TCP-LISTEN:7400,fork,reuseaddr EXEC:/bin/cat >/dev/null 2>&1
await listening 7400
unit helpdesk 'ExecStart=/usr/bin/python3 -m http.server 7400'
fails helpdesk
