# host: processes
# expect: process.zombies uptime-probe
program /opt/probe/uptime-probe <<'END'
#!/usr/bin/python3
import os, time
for _ in range(140):
    os.posix_spawn("/bin/true", ["true"], {})
time.sleep(1e6)
END
unit uptime-probe ExecStart=/opt/probe/uptime-probe
start uptime-probe
await sh -c '[ "$(ps -eo stat | grep -c Z)" -ge 140 ]'
