# host: first
# expect: cpu.hog indexer.service
unit indexer 'ExecStart=/bin/sh -c "while :; do :; done"' Nice=5
start indexer
