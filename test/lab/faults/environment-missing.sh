# host: start
# expect: unit.environment_file /etc/default/billing
unit billing 'ExecStart=/bin/sleep 1d' EnvironmentFile=-/etc/default/site EnvironmentFile=/etc/default/billing
fails billing
