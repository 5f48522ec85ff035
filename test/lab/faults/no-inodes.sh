# host: first
# expect: disk.inodes /var/spool/jobs/new
volume /var/spool/jobs size=8m,nr_inodes=300
mkdir /var/spool/jobs/new
cd /var/spool/jobs/new
seq 400 | xargs touch 2>/dev/null || :
