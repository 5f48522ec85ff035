# host: first
# expect: memory.near_limit cache.service MemoryMax=100M
unit cache "ExecStart=/usr/bin/python3 -uc \"import time; x = b'x' * (90 << 20); print('warm'); time.sleep(1e5)\"" MemoryMax=100M MemorySwapMax=0
start cache
await logged cache warm$
