# host: running
# expect: mount.missing /srv/uploads
# so: gallery.service /srv/uploads/2027
mkdir /srv/uploads
echo 'tmpfs /srv/uploads tmpfs size=8m 0 0' >>/etc/fstab
echo '/dev/sr0 /media/cdrom iso9660 noauto 0 0' >>/etc/fstab
unit gallery 'ExecStart=/bin/ls /srv/uploads/2027'
fails gallery
