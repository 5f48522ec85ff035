# host: storage
# expect: mount.missing /mnt/scans
# so: ocr
mkdir /mnt/scans
echo 'UUID=5f1c2a9e-77b0-4c1d-9a55-0e3f6d2b8c41 /mnt/scans xfs defaults,nofail 0 2' >>/etc/fstab
unit ocr 'ExecStart=/bin/ls /mnt/scans/incoming'
fails ocr
