# host: ports
# ask: --port 7420
# expect: port.wrong_address 7420 127.0.0.1
unit wallboard 'ExecStart=/usr/bin/python3 -m http.server -b 127.0.0.1 7420'
start wallboard
await listening 7420
