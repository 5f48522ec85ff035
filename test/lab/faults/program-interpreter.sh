# host: start
# expect: unit.program /usr/bin/python2.7 interpreter
echo '#!/usr/bin/python2.7' | program /opt/legacy/run
unit legacy ExecStart=/opt/legacy/run
fails legacy
