# host: units
# with: descriptor-limit
# expect: path.permission daemon enter /srv/reports 0700
mkdir -p /srv/reports/out
chown daemon /srv/reports/out
chmod 700 /srv/reports
unit reports "ExecStart=/usr/bin/python3 -c \"open('/srv/reports/out/today.csv', 'w')\"" User=daemon
fails reports
