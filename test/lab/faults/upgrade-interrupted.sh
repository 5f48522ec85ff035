# host: software
# image: full
# expect: package.interrupted widget half-configured
mkdir -p /root/widget/DEBIAN
printf 'Package: widget\nVersion: 2\nArchitecture: all\nMaintainer: none\nDescription: none\n' >/root/widget/DEBIAN/control
program /root/widget/DEBIAN/postinst <<'END'
#!/bin/sh
kill -9 $PPID
END
dpkg-deb -b /root/widget >/dev/null
! dpkg -i /root/widget.deb >/dev/null 2>&1
