# host: focus
# ask: --unit till
# expect: log.errors till.service ledger.service sequence
unit ledger "ExecStart=/bin/sh -c 'yes ERROR sequence exhausted | head -n 3; exec sleep 1d'"
unit till "ExecStart=/bin/sh -c 'echo ERROR sale not saved; exec sleep 1d'"
start ledger
start till
await logged ledger 'sequence exhausted$'
await logged till 'not saved$'
