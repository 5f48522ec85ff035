# host: start
# expect: unit.program /opt/importer/run Windows
printf '#!/bin/sh\r\nsleep 1d\r\n' | program /opt/importer/run
unit importer ExecStart=/opt/importer/run
fails importer
