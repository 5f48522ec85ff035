# host: network
# expect: route.missing 172.31.9.4 billing.service
unit billing "ExecStart=/usr/bin/python3 -c 'import socket, sys; socket.create_connection(sys.argv[1].split(\":\"))' 172.31.9.4:5432"
fails billing
