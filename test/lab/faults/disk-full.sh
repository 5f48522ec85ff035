# host: first
# with: user-missing
# expect: disk.full /srv/media/cache/blob
# so: thumbs.service space
volume /srv/media size=8m
mkdir /srv/media/cache
cat /dev/zero >/srv/media/cache/blob 2>/dev/null || :
unit thumbs 'ExecStart=/bin/cp /bin/bash /srv/media/new'
fails thumbs
