# host: processes
# expect: process.descriptors inbox-watch
program /opt/inbox/watch <<'END'
#!/usr/bin/python3 -u
import time
held = []
while True:
    try:
        held.append(open("/etc/hostname"))
    except OSError as e:
        print("poll skipped:", e.strerror)
        time.sleep(2)
END
unit inbox-watch ExecStart=/opt/inbox/watch LimitNOFILE=200
start inbox-watch
await logged inbox-watch skipped
