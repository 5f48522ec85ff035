# host: first
# expect: cpu.hog indexer.service
unit indexer 'ExecStart=/bin/sh -c "while :; do :; done"'
start indexer
