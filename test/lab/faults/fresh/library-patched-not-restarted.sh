# host: cpu
# expect: software.stale_code nginx
systemctl start nginx
library=$(readlink -f /usr/lib/*-linux-gnu/libssl.so.3)
cp "$library" "$library.dpkg-new"
mv "$library.dpkg-new" "$library"
