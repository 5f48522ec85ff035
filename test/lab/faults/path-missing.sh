# host: units
# expect: path.missing /srv/geo/cities.db
unit geo 'ExecStart=/bin/sh -c "echo warning: /etc/geo.local does not exist; cat /srv/geo/cities.db"'
fails geo
