# host: software
# image: full
# expect: software.reboot_due libc6
echo '*** System restart required ***' >/run/reboot-required
echo libc6 >/run/reboot-required.pkgs
