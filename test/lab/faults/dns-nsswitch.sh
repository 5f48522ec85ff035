# host: access
# expect: dns.broken /etc/nsswitch.conf files vault
# so: unseal.service vault
echo '127.0.0.1 vault' >>/etc/hosts
sed -i 's/^hosts:.*/hosts: dns/' /etc/nsswitch.conf
unit unseal 'ExecStart=/usr/bin/curl -sS http://vault/'
fails unseal
