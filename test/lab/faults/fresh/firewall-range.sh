# host: stores
# image: full
# ask: --port 9187
# expect: firewall.blocks 9187
unit pg-exporter 'ExecStart=/usr/bin/python3 -m http.server 9187'
start pg-exporter
await listening 9187
iptables -N MONITORING
iptables -A INPUT -p tcp -m multiport --dports 9100:9200 -j MONITORING
iptables -A MONITORING -s 192.0.2.0/24 -j ACCEPT
iptables -A MONITORING -j DROP
curl -sm 1 http://127.0.0.1:9187/ || :
