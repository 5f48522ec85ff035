# host: software
# image: full
# expect: software.stale_code mailer.service libz.so.1
mkdir -p /opt/mailer
cp /usr/lib/*/libz.so.1 /opt/mailer/
unit mailer Type=exec Environment=LD_PRELOAD=/opt/mailer/libz.so.1 'ExecStart=/bin/sleep infinity'
start mailer
await grep libz "/proc/$(systemctl show -P MainPID mailer)/maps"
cp --remove-destination /usr/lib/*/libz.so.1 /opt/mailer/
