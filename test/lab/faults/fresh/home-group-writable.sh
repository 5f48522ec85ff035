# host: access
# expect: ssh.bad_modes /home/release
useradd -m -p '*' release
install -d -o release -m 700 /home/release/.ssh
ssh-keygen -qt ed25519 -N '' -f /root/release-key
install -o release -m 600 /root/release-key.pub /home/release/.ssh/authorized_keys
chgrp users /home/release
chmod 777 /home/release
! ssh -i /root/release-key -o BatchMode=yes -o StrictHostKeyChecking=no release@127.0.0.1 true 2>/dev/null
