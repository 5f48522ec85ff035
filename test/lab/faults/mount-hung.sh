# host: hung
# expect: mount.hung /mnt/archive
# A FUSE mount whose server never reads a request.
mkdir -p /mnt/archive
unit archive-fs 'ExecStart=/bin/sh -c "exec 3<>/dev/fuse; mount -i -t fuse -o fd=3,rootmode=40000,user_id=0,group_id=0,allow_other archive /mnt/archive; exec sleep 1d"'
start archive-fs
await grep /mnt/archive /proc/self/mountinfo
