# host: jobs
# expect: unit.timeout geocoder forking
unit geocoder Type=forking TimeoutStartSec=2 'ExecStart=/usr/bin/python3 -u -m http.server 7320'
fails geocoder
