# host: start
# expect: unit.directory /srv/blog/current
unit blog 'ExecStart=/bin/sleep 1d' WorkingDirectory=/srv/blog/current
fails blog
