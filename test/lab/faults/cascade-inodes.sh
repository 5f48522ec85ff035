# host: cascades
# expect: disk.inodes /var/lib/php/sessions
# so: session-init.service space
# so: forum.service requires
volume /var/lib/php size=8m,nr_inodes=100
mkdir /var/lib/php/sessions
seq -f /var/lib/php/sessions/%g 120 | xargs touch 2>/dev/null || :
unit session-init Type=oneshot 'ExecStart=/bin/mkdir /var/lib/php/tmp'
unit forum 'ExecStart=/bin/sleep 1d' '[Unit]' Requires=session-init.service After=session-init.service
start forum
