# host: units
# expect: unit.sandbox ProtectSystem=strict /var/lib/scores/state
mkdir /var/lib/scores
unit scores 'ExecStart=/usr/bin/touch /var/lib/scores/state' ProtectSystem=strict
fails scores
