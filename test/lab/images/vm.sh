# base with a kernel of its own, which qemu boots: cgroup v2, a kernel log, and memory that is not shared.
INITRD=No packages linux-image-cloud-amd64 tiny-initramfs udev
sed -i '/imklog/s/^#//' /etc/rsyslog.conf
systemctl enable systemd-networkd
systemctl mask systemd-networkd-wait-online.service serial-getty@.service getty-static.service getty@.service
