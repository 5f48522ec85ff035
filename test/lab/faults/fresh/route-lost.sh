# host: network
# expect: route.missing 10.88.14.20
# The host has no route to this address, so nothing is sent.
unit replica-ship Type=oneshot 'ExecStart=/usr/bin/ssh -o BatchMode=yes backup@10.88.14.20 true'
fails replica-ship
