# host: access
# expect: package.interrupted fleet-agent
mkdir -p /root/agent/DEBIAN
printf 'Package: fleet-agent\nVersion: 3.1\nArchitecture: all\nMaintainer: none\nDescription: agent\n' >/root/agent/DEBIAN/control
program /root/agent/DEBIAN/postinst <<'END'
#!/bin/sh
kill -KILL $PPID
END
dpkg-deb -b /root/agent /root/agent.deb >/dev/null
! dpkg -i /root/agent.deb >/dev/null 2>&1
