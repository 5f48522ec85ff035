# host: units
# expect: port.privileged 443
unit edge 'ExecStart=/usr/bin/socat TCP-LISTEN:443 OPEN:/dev/null' User=daemon
fails edge
