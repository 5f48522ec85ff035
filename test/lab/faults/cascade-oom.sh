# host: cascades
# expect: memory.oom_kill kv.service
# so: cart.service 7001
program /opt/kv/run <<'END'
#!/usr/bin/python3
import socket
server = socket.create_server(("127.0.0.1", 7001))
x = b"x" * (200 << 20)
END
program /opt/cart/run <<'END'
#!/usr/bin/python3
import socket
socket.create_connection(("127.0.0.1", 7001))
END
unit kv ExecStart=/opt/kv/run MemoryMax=32M MemorySwapMax=0
unit cart ExecStart=/opt/cart/run
fails kv
fails cart
