# The image that most tests boot. Any change here but to a comment rebuilds every image.
packages systemd systemd-sysv dbus libpam-systemd openssh-server sudo rsyslog cron logrotate \
	procps psmisc iproute2 sysstat lsof strace ripgrep acl fuse3 nginx-light \
	python3 python3-venv busybox-static zsh fish tcsh curl socat openssl xz-utils zstd bzip2 \
	git bubblewrap iputils-ping traceroute

useradd --create-home --shell /bin/bash --password '*' diag
useradd --create-home --shell /bin/bash --password '*' ops
echo 'ops ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/ops
cat >/etc/ssh/sshd_config.d/testhost.conf <<SSHD
PasswordAuthentication no
AuthorizedKeysFile /etc/ssh/authorized_keys .ssh/authorized_keys
SSHD
sed -i 's/^ENABLED=.*/ENABLED="true"/' /etc/default/sysstat
sed -i '/imklog/s/^/#/' /etc/rsyslog.conf
systemctl enable sysstat
systemctl mask console-getty.service apt-daily.timer apt-daily-upgrade.timer
