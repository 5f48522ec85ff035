# host: focus
# ask: --port 8095
# expect: unit.stopped tiles.service
unit tiles 'ExecStart=/usr/bin/python3 -m http.server 8095'
