# host: start
# expect: unit.user wiki.service wikiuser
unit wiki 'ExecStart=/bin/sleep 1d' User=wikiuser
fails wiki
