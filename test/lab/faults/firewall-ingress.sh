# host: software
# image: full
# expect: firewall.blocks drops 8112 depot.service netdev
unit depot 'ExecStart=/usr/bin/socat TCP-LISTEN:8112,fork OPEN:/dev/null'
start depot
nft 'add table netdev edge; add chain netdev edge in { type filter hook ingress devices = { host0, lo } priority 0; }; add rule netdev edge in tcp dport 8112 counter drop'
await listening 8112
! curl -sm 0.2 127.0.0.1:8112
