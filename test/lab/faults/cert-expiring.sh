# host: access
# expect: cert.expiring /opt/relay/tls.crt socat
certificate /opt/relay/tls 3
socat OPENSSL-LISTEN:8444,fork,cert=/opt/relay/tls.crt,key=/opt/relay/tls.key OPEN:/dev/null >/dev/null 2>&1 &
await listening 8444
