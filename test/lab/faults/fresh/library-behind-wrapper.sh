# host: edge
# expect: unit.library libssl.so.1
mkdir -p /opt/telemetry/libexec
sed 's/libssl\.so\.3/libssl.so.1/' /usr/bin/openssl >/opt/telemetry/libexec/collector
chmod 755 /opt/telemetry/libexec/collector
program /opt/telemetry/run <<'END'
#!/bin/sh
echo "Starting telemetry collector 4.2"
/opt/telemetry/libexec/collector version || { echo "collector exited, giving up"; exit 1; }
END
unit telemetry ExecStart=/opt/telemetry/run
fails telemetry
