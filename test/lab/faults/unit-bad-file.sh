# host: start
# expect: unit.bad_file /etc/systemd/system/typo.service ExecStart
unit typo 'ExecStrat=/bin/sleep 1d'
start typo
