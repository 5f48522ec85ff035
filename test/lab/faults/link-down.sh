# host: network
# expect: link.down san0 172.30.5.1/24
# so: replica.service 172.30.5.9
ip link add san0 type veth peer name san1
ip address add 172.30.5.1/24 dev san0
unit replica 'ExecStart=/usr/bin/socat - TCP:172.30.5.9:3260'
fails replica
