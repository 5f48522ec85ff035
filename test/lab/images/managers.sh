# base, and the programs that manage packages and firewalls on other distributions. None of them starts at boot.
packages dnf createrepo-c rpm ufw firewalld nftables iptables
systemctl disable firewalld ufw
