# host: storage
# expect: disk.inodes /var/lib/webmail/sessions
volume /var/lib/webmail size=64m,nr_inodes=3000
mkdir /var/lib/webmail/sessions /var/lib/webmail/attachments
head -c 20M /dev/zero >/var/lib/webmail/attachments/video.mov
seq -f /var/lib/webmail/sessions/sess_%g 3100 | xargs touch 2>/dev/null || :
