//go:build lab

package lab_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/test/lab"
)

const networkStage = `
ip link add br0 type bridge
ip link add v0 type veth peer name v1
ip link set v0 master br0 mtu 1400 up
ip link set br0 up
ip address add 192.0.2.1/24 dev br0
ip address add 192.0.2.2/24 dev br0 label br0:1
ip address add 2001:db8::1/64 dev br0 nodad
ip route add 198.51.100.0/24 via 192.0.2.7 metric 7
ip route add blackhole 203.0.113.0/24
ip route add 0.0.0.0/0 via 192.0.2.9 table 100
ip rule add from 192.0.2.2 table 100
ip neigh add 192.0.2.5 dev br0 lladdr 02:00:00:00:00:05
printf 'nameserver 192.0.2.53\nsearch lab.example\n' >/etc/resolv.conf
nft -f - <<RULES
table inet edge {
	set web { type inet_service; elements = { 7001, 7002 }; }
	chain input { type filter hook input priority 0; udp dport @web counter drop; }
}
RULES
iptables -A INPUT -p udp --dport 7003 -j DROP
iptables-legacy -A INPUT -p udp --dport 7004 -j DROP
for port in 7001 7002 7002 7003 7004 7004 7005; do echo x | socat -u - UDP-SENDTO:127.0.0.1:$port; done
`

type networkRows[R any] struct{ Rows []R }

type networkFacts struct {
	Links networkRows[struct {
		Name, MAC, Master string
		MTU               int
		Addresses         []string
	}]
	Bonds []struct {
		Name     string
		Up, Down []string
	}
	Routes     networkRows[struct{ To, Via, Link, Table string }]
	Neighbours networkRows[struct{ Address, MAC string }]
	Counters   networkRows[struct {
		Name  string
		Value int64
	}]
	DNS      struct{ Servers, Search []string }
	Firewall struct {
		Manager string
		Rows    []struct {
			Backend, Rule string
			Packets       int64
		}
	}
}

func networkSection(t *testing.T, h *lab.Host, way lab.Way, section string, flags ...string) networkFacts {
	t.Helper()
	r := h.Call(t, way, "network_info", append(flags, "--section", section)...)
	if r.Status != status.OK {
		t.Errorf("%s: %s", section, r)
	}
	return lab.Data[networkFacts](t, r)
}

func TestNetworkAgreesWithClassicCommands(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.FullImage)
	h.Run(t, networkStage)
	h.Run(t, "cp $(command -v ip) /root/ip")
	lab.Each(t, lab.Ways, func(t *testing.T, way lab.Way) {
		networkAgreesWithIP(t, h, way)
		if dns := networkSection(t, h, way, "dns").DNS; fmt.Sprint(dns) != "{[192.0.2.53] [lab.example]}" {
			t.Errorf("resolver: %v", dns)
		}
		counter := networkSection(t, h, way, "counters", "--match", "UdpNoPorts").Counters.Rows[0]
		factsSame(t, []string{fmt.Sprint(counter.Name, " ", counter.Value)}, h.Run(t, `nstat -asz UdpNoPorts | awk '/^Udp/ && $2 { print $1, $2 }'`))
		if way.User != lab.Root {
			wantRefusal(t, h.Call(t, way, "network_info", "--section", "firewall"), status.Denied, "needs root")
			return
		}
		var rules []string
		for _, r := range networkSection(t, h, way, "firewall").Firewall.Rows {
			rules = append(rules, fmt.Sprint(r.Backend, " ", r.Packets, " ", r.Rule))
		}
		factsSame(t, rules, h.Run(t, `
			nft list table inet edge | sed -En 's/\s*(.*) counter packets ([1-9]) bytes [0-9]+/nftables \2 \1/p'
			for kind in nft legacy; do iptables-$kind -vS INPUT | sed -En "s/-A INPUT (.*) -c ([1-9]) [0-9]+/iptables-$kind \2 \1/p"; done`))
	})
	t.Run("BusyBox", func(t *testing.T) {
		h.Run(t, "ln -s $(command -v busybox) /usr/local/sbin/ip")
		networkAgreesWithIP(t, h, lab.SSHDiag)
	})
}

// networkAgreesWithIP sets our reading of ip's text against its JSON.
func networkAgreesWithIP(t *testing.T, h *lab.Host, way lab.Way) {
	var links, routes, neighbours []string
	for _, l := range networkSection(t, h, way, "links").Links.Rows {
		for i, address := range l.Addresses {
			l.Addresses[i], _, _ = strings.Cut(address, " ")
		}
		links = append(links, fmt.Sprintf("%s,%d,%s,%s,%s", l.Name, l.MTU, l.Master, l.MAC, strings.Join(l.Addresses, "+")))
	}
	factsSame(t, links, h.Run(t, `/root/ip -j address | jq -r '.[] | [.ifname, .mtu, .master, (if .link_type == "ether" then .address else "" end),
		([.addr_info[] | "\(.local)/\(.prefixlen)"] | join("+"))] | join(",")'`))
	for _, r := range networkSection(t, h, way, "routes").Routes.Rows {
		routes = append(routes, strings.Join([]string{strings.Replace(r.To, "0.0.0.0/0", "default", 1), r.Via, r.Link, r.Table}, ","))
	}
	factsSame(t, routes, h.Run(t, `/root/ip -j route show table all | jq -r '.[] | select(.table != "local") | [.dst, .gateway, .dev, .table] | join(",")'`))
	for _, n := range networkSection(t, h, way, "neighbours", "--match", "br0").Neighbours.Rows {
		neighbours = append(neighbours, n.Address+","+n.MAC)
	}
	factsSame(t, neighbours, h.Run(t, `/root/ip -j neigh show dev br0 | jq -r '.[] | [.dst, .lladdr] | join(",")'`))
}

// iptables-save leaves out the chains that nft hooks into one of its tables, and prints an open INPUT in their place.
func TestFirewallShowsATableThatBothProgramsWrote(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.FullImage)
	h.Run(t, `nft 'add table ip filter; add chain ip filter input { type filter hook input priority 0; }'
		nft 'add rule ip filter input tcp dport vmap { 80 : drop, 7001 : accept }'
		iptables -A FORWARD -s 192.0.2.1 -j DROP`)
	if rows := fmt.Sprint(networkSection(t, h, lab.LocalRoot, "firewall").Firewall.Rows); !strings.Contains(rows, "80 : drop") || strings.Count(rows, "192.0.2.1") != 1 {
		t.Errorf("want each program's rule once: %s", rows)
	}
	if r := h.Call(t, lab.LocalRoot, "diagnose", "--port", "80"); !strings.Contains(r.String(), "the firewall drops traffic to port 80") {
		t.Error(r)
	}
	// As where a container wrote the rules: without the extensions, nft prints this one as a bare "drop".
	h.Run(t, `iptables -A INPUT -m conntrack --ctstate INVALID -j DROP; rm -r /usr/sbin/ip*tables* /usr/lib/*/xtables`)
	if r := h.Call(t, lab.LocalRoot, "diagnose", "--port", "22").String(); strings.Contains(r, "traffic to port 22") || !strings.Contains(r, "(unprinted)") {
		t.Error(r)
	}
}

func TestFirewallFrontEnds(t *testing.T) {
	lab.Full(t)
	t.Parallel()
	h := lab.Up(t, lab.ManagersImage)
	for _, c := range []struct{ manager, up, down, first string }{
		{"ufw", "ufw allow 7001/tcp; ufw allow ssh; ufw --force enable", "ufw disable", "--dport 7001 -j ACCEPT"},
		{"firewalld", "systemctl start firewalld; firewall-cmd --add-port=7001/tcp", "systemctl stop firewalld", "tcp dport 7001"},
	} {
		h.Run(t, c.up)
		lab.Each(t, lab.RootWays, func(t *testing.T, way lab.Way) {
			if f := networkSection(t, h, way, "firewall", "--limit", "5").Firewall; f.Manager != c.manager || !strings.Contains(fmt.Sprint(f.Rows), c.first) {
				t.Errorf("want %s, with %q among the first rules: %+v", c.manager, c.first, f)
			}
		})
		h.Run(t, c.down)
		if f := networkSection(t, h, lab.LocalRoot, "firewall").Firewall; f.Manager != "" || len(f.Rows) > 0 {
			t.Errorf("after %s: %+v", c.down, f)
		}
	}
	h.Run(t, "! systemctl is-active firewalld")
}

// Only the virtual machine has a kernel that loads modules. It has no nft, so a script stands in and notes each run.
func TestFirewallLoadsNoModule(t *testing.T) {
	t.Parallel()
	h := lab.Bare(t, lab.VMImage)
	h.Write(t, "/usr/local/sbin/nft", "#!/bin/sh\necho >>/run/asked\n", 0o755)
	before := h.Run(t, "cut -d' ' -f1 /proc/modules")
	for _, section := range []string{"links", "routes", "neighbours", "counters", "firewall"} {
		networkSection(t, h, lab.SSHRoot, section)
	}
	factsSame(t, strings.Fields(h.Run(t, "[ ! -e /run/asked ] && cut -d' ' -f1 /proc/modules")), before)
	h.Run(t, "modprobe nf_tables")
	networkSection(t, h, lab.SSHRoot, "firewall")
	h.Run(t, "[ -e /run/asked ]")

	h.Run(t, `modprobe bonding max_bonds=0; modprobe veth
		ip link add bond0 type bond mode active-backup miimon 100
		for n in 0 1; do ip link add m$n type veth peer name p$n; ip link set m$n master bond0; done
		ip link set p0 up; ip link set bond0 up`)
	lab.Eventually(t, func() error {
		if bonds := networkSection(t, h, lab.SSHDiag, "links").Bonds; fmt.Sprint(bonds) != "[{bond0 [m0] [m1]}]" {
			return fmt.Errorf("bonds: %v", bonds)
		}
		return nil
	})
}
