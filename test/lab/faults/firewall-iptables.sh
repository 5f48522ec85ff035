# host: software
# image: full
# expect: firewall.blocks rejects 8111 queue.service iptables HARDEN
# so: producer.service failed 8111
unit queue 'ExecStart=/usr/bin/socat TCP-LISTEN:8111,fork OPEN:/dev/null'
unit producer 'ExecStart=/usr/bin/socat /dev/null TCP:127.0.0.1:8111'
start queue
iptables -N HARDEN
iptables -A HARDEN -p tcp --dport 8111 -j REJECT
iptables -A INPUT -m conntrack --ctstate NEW -j HARDEN
await listening 8111
fails producer
