# host: growth
# expect: disk.runaway /var/log/pricing/trace.log
volume /var/log/pricing size=600m
program /opt/pricing/engine <<'END'
#!/usr/bin/python3
import time
with open("/var/log/pricing/trace.log", "a") as log:
    while True:
        log.write("DEBUG rule evaluated sku=48121 margin=0.21 cache=miss\n" * 4000)
        log.flush()
        time.sleep(0.1)
END
unit pricing ExecStart=/opt/pricing/engine
start pricing
await sh -c '[ "$(stat -c %s /var/log/pricing/trace.log)" -ge 15000000 ]'
