# host: edge
# expect: unit.environment_file /etc/default/courier-sync
echo REGION=north >/etc/default/courier-sync.dpkg-old
unit courier-sync 'ExecStart=/bin/sleep infinity'
mkdir /etc/systemd/system/courier-sync.service.d
printf '[Service]\nEnvironmentFile=/etc/default/courier-sync\n' >/etc/systemd/system/courier-sync.service.d/site.conf
fails courier-sync
