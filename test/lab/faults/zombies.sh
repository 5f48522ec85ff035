# host: running
# expect: process.zombies spawner.service 30
unit spawner 'ExecStart=/usr/bin/python3 -uc "import os, time; [os.fork() or os._exit(0) for _ in range(30)]; print(\"forked\"); time.sleep(1e5)"'
start spawner
await logged spawner forked$
sleep 1
