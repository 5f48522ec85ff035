# host: apps
# expect: path.permission daemon connect /run/till/api.sock till.service UMask=0077
unit till 'ExecStart=/usr/bin/socat UNIX-LISTEN:/run/till/api.sock,fork OPEN:/dev/null' RuntimeDirectory=till UMask=0077
unit scanner 'ExecStart=/usr/bin/socat - UNIX-CONNECT:/run/till/api.sock' User=daemon
start till
await test -S /run/till/api.sock
fails scanner
