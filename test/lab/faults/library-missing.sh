# host: start
# expect: unit.library libq.so.6
sed 's/libc\.so\.6/libq.so.6/' /bin/sleep | program /opt/codec/codecd
unit codec 'ExecStart=/opt/codec/codecd 1d'
fails codec
