# host: kernel
# image: vm
# expect: memory.oom_kill resize.service Killed MemoryMax=24M
unit resize 'ExecStart=/usr/bin/tail /dev/zero' MemoryMax=24M MemorySwapMax=0
fails resize
