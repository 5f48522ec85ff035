# host: kernel
# image: vm
# expect: memory.pressure hoarder.service
program /opt/hoarder/run <<'END'
#!/usr/bin/python3 -u
import time
def share():
    m = {l.split()[0]: int(l.split()[1]) for l in open("/proc/meminfo")}
    return m["MemAvailable:"] / m["MemTotal:"]
kept = []
while share() > 0.07:
    kept.append(b"x" * (8 << 20))
print("full")
time.sleep(1e5)
END
await failed resize || :
unit hoarder ExecStart=/opt/hoarder/run
start hoarder
await logged hoarder full$ || await logged hoarder full$
