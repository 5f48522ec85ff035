# host: storage
# expect: mount.read_only /srv/media
# so: avatars
echo 'tmpfs /srv/media tmpfs rw,size=16m 0 0' >>/etc/fstab
volume /srv/media size=16m
mount -o remount,ro /srv/media
unit avatars 'ExecStart=/bin/mkdir /srv/media/2027'
fails avatars
