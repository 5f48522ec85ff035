# host: processes
# expect: software.reboot_due linux-image
echo '*** System restart required ***' >/run/reboot-required
echo linux-image-6.1.0-41-amd64 >/run/reboot-required.pkgs
