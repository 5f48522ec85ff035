# host: edge
# expect: unit.directory /srv/kiosk/current
mkdir -p /srv/kiosk/releases/41
ln -s releases/42 /srv/kiosk/current
unit kiosk WorkingDirectory=/srv/kiosk/current 'ExecStart=/usr/bin/python3 -m http.server 7310'
fails kiosk
