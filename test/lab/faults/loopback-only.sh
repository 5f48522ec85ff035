# host: network
# ask: --port 8102
# expect: port.wrong_address 127.0.0.1:8102 wiki.service
unit wiki 'ExecStart=/usr/bin/python3 -m http.server 8102 --bind 127.0.0.1'
start wiki
await listening 8102
