# host: running
# expect: disk.runaway /var/log/chatty/debug.log chatty.service
volume /var/log/chatty size=400m
program /opt/chatty/run <<'END'
#!/usr/bin/python3
import time
with open("/var/log/chatty/debug.log", "a") as log:
    while True:
        log.write("DEBUG polling the queue again\n" * 4000)
        time.sleep(0.1)
END
unit chatty ExecStart=/opt/chatty/run
start chatty
await sh -c '[ $(stat -c %s /var/log/chatty/debug.log) -gt 1500000 ]'
