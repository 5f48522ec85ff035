# host: access
# expect: account.refused tmorgan
useradd -m -p '*' -e 2020-03-31 tmorgan
install -d -o tmorgan -m 700 /home/tmorgan/.ssh
ssh-keygen -qt ed25519 -N '' -f /root/tmorgan-key
install -o tmorgan -m 600 /root/tmorgan-key.pub /home/tmorgan/.ssh/authorized_keys
! ssh -i /root/tmorgan-key -o BatchMode=yes -o StrictHostKeyChecking=no tmorgan@127.0.0.1 true 2>/dev/null
