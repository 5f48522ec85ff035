# host: start
# expect: unit.program /opt/notify/run 0644
echo '#!/bin/sh' | program /opt/notify/run
chmod 644 /opt/notify/run
unit notify ExecStart=/opt/notify/run
fails notify
