package main

import "github.com/auscult/auscult/test/lab"

// The usual sizes: 100 links, 200 firewall rules, 1,000 more packages, and 2,000 each of logins and failures.
var (
	manyLinks = load{
		Up: `for i in $(seq $((50 * SCALE))); do
				echo "link add a$i group 7 up type veth peer name b$i"; echo "route add 10.$((i / 250)).$((i % 250)).0/24 dev a$i"
			done | ip -batch -`,
		Down: "ip link delete group 7",
	}
	manyRules = load{
		// In a user namespace, nft cannot enlarge its socket for a longer batch.
		Up: `nft 'add table inet bench; add chain inet bench rules'
			seq -f 'add rule inet bench rules tcp dport %g counter drop' $((200 * SCALE)) | split -l 200 --filter 'nft -f -'`,
		Down: "nft delete table inet bench", Full: true,
	}
	manyPackages = load{
		Up: `cp /var/lib/dpkg/status /root/status
			for i in $(seq $((1000 * SCALE))); do
				printf 'Package: p%s\nStatus: install ok installed\nMaintainer: lab\nArchitecture: all\nVersion: 1\nDescription: x\n %0600d\n\n' $i 0
				seq -f /opt/p$i/%g 50 >/var/lib/dpkg/info/p$i.list
			done >>/var/lib/dpkg/status`,
		Down: "mv /root/status /var/lib/dpkg/status; rm /var/lib/dpkg/info/p[0-9]*.list",
	}
	manyLogins = load{
		Up: `awk -v n=$((2000 * SCALE)) -v now=$(date -u +%FT%T) 'BEGIN { for (i = 0; i < n; i++)
				printf "[7] [%05d] [ts/1] [ops     ] [pts/%-8d] [10.0.%d.%-13d] [0.0.0.0        ] [%s,000000+00:00]\n", i, i % 9, i / 250, i % 250, now }' |
			utmpdump -r 2>/dev/null | tee /var/log/btmp >/var/log/wtmp`,
		Down: "truncate -s 0 /var/log/btmp /var/log/wtmp",
	}
)

func inventoryCases() []benchCase {
	local, ssh := goal{Classic: 1, Peer: 0.5}, goal{Classic: 1, Trips: 3}
	return []benchCase{
		{
			Name: "network_info", Tool: "network_info", Load: manyLinks, Want: "eth0", Local: local, SSH: ssh,
			Classic: "ip -s address; ip route show table all; cat /etc/resolv.conf; nstat -as", PeerClassic: "ip -s address",
		},
		{
			Name: "network_info, firewall", Tool: "network_info", Args: lab.Args{"section": "firewall"}, Load: manyRules,
			Classic: "nft list ruleset; iptables-save -c; ip6tables-save -c", PeerClassic: "nft list ruleset", Want: "dport", SSH: ssh,
		},
		{Name: "package_list", Tool: "package_list", Load: manyPackages, Classic: "dpkg -l", Want: "adduser", Local: local, SSH: ssh},
		{
			Name: "package_list, an owner", Tool: "package_list", Args: lab.Args{"path": "/usr/sbin/nginx"}, Load: manyPackages,
			Classic: "dpkg -S /usr/sbin/nginx", Want: "nginx", Local: local, SSH: ssh,
		},
		{Name: "package_list, upgradable", Tool: "package_list", Args: lab.Args{"state": "upgradable"}, Classic: "apt list --upgradable"},
		{
			Name: "login_list", Tool: "login_list", Load: manyLogins, Want: "ops", Local: local, SSH: ssh,
			Classic: "who; last; lastb; journalctl -t sshd --since -7d --no-pager", PeerClassic: "last",
		},
	}
}
