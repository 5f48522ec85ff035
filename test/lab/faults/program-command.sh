# host: start
# expect: unit.program pg_dumpall
printf '#!/bin/bash\nset -e\npg_dumpall\n' | program /opt/dump/run
unit dump ExecStart=/opt/dump/run
fails dump
