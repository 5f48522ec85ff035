# host: healthy-compute
# slow: yes
# expect: cpu.hog batch.service
unit batch 'ExecStart=/bin/sh -c "xz -0c </dev/urandom >/dev/null"' MemoryMax=2G
unit churn 'ExecStart=/usr/bin/python3 -c "import time; [(len(b\"x\" * (60 << 20)), time.sleep(0.3)) for _ in range(99999)]"' MemoryMax=200M
start batch churn
sleep 8
