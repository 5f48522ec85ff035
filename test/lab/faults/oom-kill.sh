# host: first
# with: unit-masked
# expect: memory.oom_kill render.service render.service.d/limit.conf
unit render "ExecStart=/usr/bin/python3 -c \"x = b'x' * (200 << 20)\""
mkdir /etc/systemd/system/render.service.d
printf '[Service]\nMemoryMax=32M\nMemorySwapMax=0\n' >/etc/systemd/system/render.service.d/limit.conf
fails render
