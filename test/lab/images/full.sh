# base, and the heavy services. None of them starts at boot: a test starts those that it needs.
enabled=$(find /etc/systemd/system -type l)

packages docker.io podman crun uidmap slirp4netns dropbear-bin rpm jq bandit postgresql redis-server \
	nftables iptables lvm2 pciutils default-jre-headless systemd-journal-remote pcp

find /etc/systemd/system -path '*.wants/*' -type l | grep -vxF "$enabled" | xargs rm
# Overlay mounts do not stack on a host's own.
mkdir -p /etc/docker
echo '{"storage-driver": "vfs"}' >/etc/docker/daemon.json
printf '[storage]\ndriver = "vfs"\nrunroot = "/run/containers/storage"\ngraphroot = "/var/lib/containers/storage"\n' \
	>/etc/containers/storage.conf
