# host: containers
# image: full
# expect: log.repeats pricer.service KeyError
cat >/srv/pricer.py <<'END'
import time, traceback
for n in range(6):
    try:
        {}[f"rate{n}"]
    except KeyError:
        traceback.print_exc()
    time.sleep(0.3)
time.sleep(86400)
END
unit pricer 'ExecStart=/usr/bin/python3 /srv/pricer.py'
start pricer
await logged pricer rate5
