# host: access
# expect: account.refused deploy expired
await useradd -m -p '*' -e 2001-01-01 deploy
ssh-keygen -q -N '' -t ed25519 -f /root/deploy
install -D -m 644 /root/deploy.pub /home/deploy/.ssh/authorized_keys
! ssh -i /root/deploy -o BatchMode=yes -o StrictHostKeyChecking=accept-new deploy@127.0.0.1 true 2>/dev/null
await journalctl -t sshd -g 'deploy has expired'
