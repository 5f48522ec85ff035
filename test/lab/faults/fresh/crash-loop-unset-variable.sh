# host: jobs
# expect: unit.crash_loop dispatch BROKER_URL
# It restarts slowly enough never to reach the start limit.
program /opt/dispatch/main.py <<'END'
#!/usr/bin/python3 -u
import os
print("dispatch 2.8.1 booting")
print("WARNING: optional module ujson not found, using json")
broker = os.environ["BROKER_URL"]
END
unit dispatch ExecStart=/opt/dispatch/main.py Restart=always RestartSec=3
start dispatch
await sh -c '[ "$(systemctl show -P NRestarts dispatch)" -ge 4 ]'
