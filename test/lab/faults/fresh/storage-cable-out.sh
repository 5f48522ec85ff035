# host: network
# expect: link.down san0
ip link add san0 type veth peer name switch7
ip address add 172.29.4.10/24 dev san0
ip link set san0 up
