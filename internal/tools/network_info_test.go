package tools

import (
	"fmt"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/status"
)

const networkedHost = `
-- $ ip address --
1: lo: <LOOPBACK,UP,LOWER_UP> mtu 65536
    inet 127.0.0.1/8 scope host lo
2: bond0: <BROADCAST,MASTER,UP,LOWER_UP> mtu 1500
    link/ether 02:00:00:00:00:01 brd ff:ff:ff:ff:ff:ff
    inet 192.0.2.2/24 scope global bond0
    inet6 fe80::1/64 scope link
-- $ ip route --
10.0.0.0/8 via 192.0.2.9 dev bond0
default via 192.0.2.1 dev bond0
192.0.2.0/24 dev bond0
-- $ ip rule --
-- /sys/class/net/bond0/speed --
2000
-- /proc/net/dev --
 bond0: 2048 2 7 0 0 0 0 0 1024 1 0 0 0 0 0 0
-- /proc/net/bonding/bond0 --
Bonding Mode: IEEE 802.3ad
Slave Interface: eth0
MII Status: up
Slave Interface: eth1
MII Status: down
-- /proc/net/snmp --
Tcp: CurrEstab OutSegs RetransSegs
Tcp: 4 1000 25
-- /proc/sys/net/netfilter/nf_conntrack_count --
99
-- /proc/sys/net/netfilter/nf_conntrack_max --
100
-- /etc/resolv.conf -> /run/systemd/resolve/stub-resolv.conf --
-- /proc/sys/kernel/osrelease --
6.1.0
-- /lib/modules/6.1.0/modules.builtin --
kernel/net/unix/unix.ko
-- /proc/modules --
nf_tables 303104 0 - Live 0x0
-- $ nft --
table ip filter {
	chain INPUT {
		type filter hook input priority filter; policy accept;
		tcp dport 5000-6000 counter packets 8 bytes 480 drop comment "token=hunter2hunter2"
		udp dport 53 accept
	}
}
-- $ xtables-nft-multi iptables-save --
*filter
:INPUT ACCEPT [0:0]
[8:480] -A INPUT -p tcp -m tcp --dport 5000:6000 -j DROP
-- $ xtables-nft-multi ip6tables-save --
`

func TestNetworkInfo(t *testing.T) {
	rig := enginetest.New(t, All(), hosttest.New(networkedHost))
	reads(t, rig.Ask("network_info"), status.OK, "2 links, 3 routes, 0 name servers", "bond0 up 1500 2 KiB 1 KiB 7 192.0.2.2/24", "!fe80",
		"802.3ad eth0 eth1", "LINK 0.0.0.0/0", "stub-resolv.conf, which is missing", "2.5% of segments", "99 of 100", "TcpRetransSegs 25")
	reads(t, rig.Ask("network_info", "section", "links", "match", "192.0.2.2"), status.OK, "02:00:00:00:00:01 2000", "fe80::1/64", "!127.0.0.1")
	reads(t, rig.Ask("network_info", "section", "routes", "match", "10.1.2.3"), status.OK, "10.0.0.0/8 192.0.2.9 bond0 0.0.0.0/0", "!/24")
	reads(t, rig.Ask("network_info", "section", "neighbours"), status.Unavailable, "install iproute2")
	reads(t, rig.Ask("network_info", "section", "firewall", "match", "5432"), status.OK, "1 firewall rule", "(8 packets)", "!hunter2", "!udp")
}

func TestNetworkInfoWithoutIP(t *testing.T) {
	rig := enginetest.New(t, All(), hosttest.New("-- /etc/resolv.conf --\nnameserver 192.0.2.53\n"))
	reads(t, rig.Ask("network_info"), status.Partial, "192.0.2.53", "links, routes (ip is not installed; install iproute2", "!0 links")
}

// Running a firewall's program would load its modules.
func TestFirewallAsksOnlyWhatTheKernelHas(t *testing.T) {
	queue := func(rest string) string {
		return "-- $ nft --\ntable ip t {\n\tchain in {\n\t\tqueue " + rest + "\n\t}\n}\n"
	}
	for _, c := range []struct {
		name, change string
		want         status.Code
		phrases      []string
	}{
		{"nftables alone", "", status.OK, []string{"2 firewall rules", "[nftables]"}},
		{"iptables too", "-- /proc/modules --\nnft_compat 1\nnf_tables 1\n", status.OK, []string{"1 firewall rule", "--dport 5000:6000"}},
		{"not loaded", "-- /proc/modules --\nnf_tables_set 1\n", status.OK, []string{"0 firewall rules"}},
		{"built in", "-- /proc/modules --\n-- /lib/modules/6.1.0/modules.builtin --\nkernel/net/netfilter/nf_tables.ko\n", status.OK, []string{"2 firewall rules"}},
		{"unknown", "-- /proc/modules --\n-- /proc/sys/kernel/osrelease --\n6.2.0\n", status.Partial, []string{"asking could load it", "!udp"}},
		{"legacy", "-- /proc/net/ip_tables_names --\nfilter\n", status.Partial, []string{"udp dport 53", "install iptables"}},
		{"an unread queue", queue("to 1"), status.OK, []string{"queue to 1 (no program reads it)"}},
		{"a queue that is read", queue("to 1") + "-- /proc/net/netfilter/nfnetlink_queue --\n1 812 0 2 65531 0 0 9 1\n", status.OK, []string{"queue to 1", "!no program"}},
		{"a queue to pass by", queue("flags bypass to 1"), status.OK, []string{"bypass to 1", "!no program"}},
		{"container", "-- $ nft | exit=1 --\nOperation not permitted (you must be root)\n", status.Denied, []string{"even to root"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			reads(t, enginetest.New(t, All(), hosttest.New(networkedHost, c.change)).Ask("network_info", "section", "firewall"), c.want, c.phrases...)
		})
	}
	reads(t, enginetest.New(t, All(), hosttest.New(networkedHost), `profile = "restricted"`).Ask("network_info", "section", "firewall"), status.Denied)
}

func TestNetworkInfoOfACrowdedHost(t *testing.T) {
	var links, routes strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&links, "%d: veth%07x@if2: <BROADCAST,UP,LOWER_UP> mtu 1500 master cni0\n    inet6 fe80::%x/64 scope link\n", i+3, i, i)
		fmt.Fprintf(&routes, "10.1.%d.%d dev veth%07x\n", i/256, i%256, i)
	}
	fake := hosttest.New(networkedHost)
	fake.Put("$ ip address", []byte(links.String()+"2: eth0: <UP> mtu 1500\n    inet 192.0.2.2/24\n"))
	fake.Put("$ ip route", []byte(routes.String()+"default via 192.0.2.1 dev eth0\n"))
	got := enginetest.New(t, All(), fake).Ask("network_info")
	reads(t, got, status.OK, "2001 links, 2001 routes", "192.0.2.2/24", "0.0.0.0/0", "1989 more", "retransmitted", "12 of 2001; go on with cursor=12")
}
