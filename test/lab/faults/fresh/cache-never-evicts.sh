# host: growth
# expect: memory.leak tile-cache
program /opt/tiles/cache <<'END'
#!/usr/bin/python3
import time
tiles = [b"t" * (260 << 20)]
while True:
    tiles.append(b"t" * (256 << 10))
    time.sleep(0.2)
END
unit tile-cache ExecStart=/opt/tiles/cache MemoryMax=450M
start tile-cache
await sh -c '[ "$(systemctl show -P MemoryCurrent tile-cache)" -ge 280000000 ]'
