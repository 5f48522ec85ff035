# host: running
# expect: process.tasks crawler.service TasksMax=12
program /opt/crawler/run <<'END'
#!/usr/bin/python3 -u
import threading, time
try:
    while True:
        threading.Thread(target=time.sleep, args=(1e5,)).start()
except RuntimeError as e:
    print(e)
END
unit crawler ExecStart=/opt/crawler/run TasksMax=12
start crawler
await logged crawler thread
