# host: access
# expect: ssh.bad_modes /home/mara/.ssh 0777
await useradd -m -p '*' mara
ssh-keygen -q -N '' -t ed25519 -f /root/mara
install -D -m 600 /root/mara.pub /home/mara/.ssh/authorized_keys
chown -R mara: /home/mara/.ssh
chmod 777 /home/mara/.ssh
! ssh -i /root/mara -o BatchMode=yes -o StrictHostKeyChecking=accept-new mara@127.0.0.1 true 2>/dev/null
await journalctl -t sshd -g 'bad ownership'
