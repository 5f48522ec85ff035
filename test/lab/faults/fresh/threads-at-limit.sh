# host: processes
# expect: process.tasks webhooks
program /opt/webhooks/send <<'END'
#!/usr/bin/python3 -u
import threading, time
while True:
    try:
        threading.Thread(target=time.sleep, args=(1e6,)).start()
    except RuntimeError as e:
        print("delivery postponed:", e)
        time.sleep(2)
END
unit webhooks ExecStart=/opt/webhooks/send TasksMax=24
start webhooks
await logged webhooks postponed
