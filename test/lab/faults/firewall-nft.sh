# host: software
# image: full
# expect: firewall.blocks drops 8110 portal.service nftables packets
unit portal 'ExecStart=/usr/bin/socat TCP-LISTEN:8110,fork OPEN:/dev/null'
start portal
nft 'add table inet edge; add chain inet edge in { type filter hook input priority 0; }; add rule inet edge in tcp dport { 8109, 8110 } counter drop'
await listening 8110
! curl -sm 0.2 127.0.0.1:8110
