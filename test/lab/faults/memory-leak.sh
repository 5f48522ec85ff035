# host: running
# expect: memory.leak sessions.service MemoryMax=600M
program /opt/sessions/run <<'END'
#!/usr/bin/python3 -u
import time
kept = [b"x" * (16 << 20)]
print("ready")
while True:
    kept.append(b"x" * (1 << 20))
    time.sleep(0.5)
END
unit sessions ExecStart=/opt/sessions/run MemoryMax=600M
start sessions
await logged sessions ready
