# host: storage
# expect: disk.deleted_open|disk.full catalina.out servlet
volume /opt/servlet/logs size=48m
unit servlet StandardOutput=append:/opt/servlet/logs/catalina.out 'ExecStart=/bin/sh -c "head -c 47M /dev/zero; exec sleep infinity"'
start servlet
await sh -c '[ "$(stat -c %s /opt/servlet/logs/catalina.out)" -ge 49283072 ]'
rm /opt/servlet/logs/catalina.out
