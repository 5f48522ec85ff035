package linux

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// sameLines compares what a parser gave, one value to a line, with what is wanted.
func sameLines[T any](t *testing.T, values []T, word func(T) string, want ...string) {
	t.Helper()
	var got []string
	for _, v := range values {
		got = append(got, strings.Join(strings.Fields(word(v)), " "))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func printed[T any](v T) string { return fmt.Sprint(v) }

// Recorded from iproute2 6.1, and the last link from BusyBox 1.35.
const addressSample = `1: lo: <LOOPBACK,UP,LOWER_UP> mtu 65536 qdisc noqueue state UNKNOWN group default qlen 1000
    link/loopback 00:00:00:00:00:00 brd 00:00:00:00:00:00
    inet 127.0.0.1/8 scope host lo
       valid_lft forever preferred_lft forever
3: br0: <NO-CARRIER,BROADCAST,MULTICAST,UP> mtu 1500 qdisc noqueue state DOWN group default qlen 1000
    link/ether a6:26:d6:8c:ec:16 brd ff:ff:ff:ff:ff:ff
    inet 192.0.2.2/24 scope global secondary br0:1
    inet6 2001:db8::1/64 scope global dadfailed tentative
4: v1@v0: <BROADCAST,MULTICAST> mtu 1500 qdisc noop state DOWN group default qlen 1000
5: v0@v1: <BROADCAST,MULTICAST,UP,LOWER_UP,M-DOWN> mtu 1400 qdisc noqueue master br0 qlen 1000
    inet 198.51.100.1 peer 198.51.100.2/32 scope global v0
`

func TestIPAddress(t *testing.T) {
	sameLines(t, ParseIPAddress([]byte(addressSample)),
		func(l Link) string {
			return fmt.Sprintln(l.Name, l.State, l.Loopback, l.MTU, l.Master, l.MAC, l.Addresses)
		},
		"lo up true 65536 [{127.0.0.1/8 }]",
		"br0 no-carrier false 1500 a6:26:d6:8c:ec:16 [{192.0.2.2/24 } {2001:db8::1/64 dadfailed}]",
		"v1 down false 1500 []",
		"v0 up false 1400 br0 [{198.51.100.1/32 }]")
}

const routeSample = `default via 192.0.2.9 dev br0 table 100 metric 5 linkdown
default via 192.0.2.1 dev eth0 proto dhcp src 192.0.2.2 metric 1024
default via inet6 fe80::1 dev eth1 metric 2000
blackhole 10.6.0.0/16
10.7.0.0/16 metric 3
	nexthop via 192.0.2.7 dev br0 weight 1 linkdown
	nexthop via 192.0.2.8 dev eth0 weight 2
10.6.0.2 dev v0 scope link  src 10.8.0.1
local 10.8.0.1 dev v0 table local proto kernel scope host src 10.8.0.1
default dev wg0 table 100 metric 1024 pref medium
unreachable default dev lo metric 4294967295
`

func TestIPRoute(t *testing.T) {
	routes := ParseIPRoute([]byte(routeSample))
	sameLines(t, routes, func(r Route) string { return fmt.Sprintln(r.Kind, r.To, r.Via, r.Link, r.Table, r.Metric, r.LinkDown) },
		"0.0.0.0/0 192.0.2.9 br0 100 5 true",
		"0.0.0.0/0 192.0.2.1 eth0 main 1024 false",
		"0.0.0.0/0 fe80::1 eth1 main 2000 false",
		"blackhole 10.6.0.0/16 invalid IP main 0 false",
		"10.7.0.0/16 192.0.2.7 br0 main 3 true",
		"10.7.0.0/16 192.0.2.8 eth0 main 3 false",
		"10.6.0.2/32 invalid IP v0 main 0 false",
		"::/0 invalid IP wg0 100 1024 false",
		"unreachable ::/0 invalid IP lo main 4294967295 false")
	for to, want := range map[string]string{"203.0.113.1": "eth0", "::ffff:10.6.0.2": "v0", "10.6.0.3": "blackhole", "2001:db8::1": "unreachablelo"} {
		if r, _ := RouteTo(routes, netip.MustParseAddr(to)); r.Kind+r.Link != want {
			t.Errorf("%s goes by %+v, want %s", to, r, want)
		}
	}
	if _, found := RouteTo(routes[:1], netip.MustParseAddr("203.0.113.1")); found {
		t.Error("a route outside the main table was used")
	}
}

func TestNeighboursAndRules(t *testing.T) {
	sameLines(t, ParseIPNeighbour([]byte("192.0.2.5 dev br0  used 0/0/0 probes 0 FAILED\nfe80::1 dev eth0 lladdr f2:23:80:fa:45:1f router STALE proto zebra\n")),
		printed, "{192.0.2.5 br0 failed}", "{fe80::1 eth0 f2:23:80:fa:45:1f stale}")
	sameLines(t, ParseIPRule([]byte("0:\tfrom all lookup local \n32765:\tfrom 192.0.2.2 lookup 100\n32766:\tfrom all lookup main\n")),
		printed, "32765: from 192.0.2.2 lookup 100")
}

// Written from the kernel's bonding documentation.
const bondSample = `Bonding Mode: fault-tolerance (active-backup)
MII Status: up

Slave Interface: eth1
MII Status: down
Link Failure Count: 3

Slave Interface: eth0
MII Status: up
Link Failure Count: 0
`

func TestNetworkCounters(t *testing.T) {
	sameLines(t, []any{
		ParseNetDev([]byte("Inter-| Receive\n  eth0:12345678901 2 3 4 0 0 0 0 5 6 7 8 0 0 0 0\n")),
		ParseNetSNMP([]byte("Tcp: MaxConn RetransSegs\nTcp: -1 7\nIcmpMsg: InType3\nIcmpMsg: 2\nIcmpMsg: OutType3\nIcmpMsg: 4\nUdp: A B\nUdp: 1\n")),
		ParseNetStat([]byte("found drop\n0000000a  00000001\n00000001 00000010\n")),
		ParseSoftnetDrops([]byte("00000537 0000000f 00000001\n00009e5a 00000001 00000001\n")),
		ParseBond("bond0", []byte(bondSample)),
	}, printed,
		"map[eth0:{{12345678901 2 3 4} {5 6 7 8}}]",
		"map[IcmpMsgInType3:2 IcmpMsgOutType3:4 TcpMaxConn:-1 TcpRetransSegs:7]",
		"map[drop:17 found:11]", "16",
		"{bond0 fault-tolerance (active-backup) [{eth1 false 3} {eth0 true 0}]}")
}

func TestResolverProblems(t *testing.T) {
	for _, c := range []struct{ conf, upstream, nsswitch, want string }{
		{"; x\nnameserver 192.0.2.53 # main\nnameserver fe80::1%eth0", "", "hosts: files dns # x", ""},
		{"nameserver 127.0.0.53\n", "nameserver 192.0.2.53\n", "hosts: files resolve [!UNAVAIL=return]", ""},
		{"nameserver 127.0.0.53\n", "# No DNS servers known.\n", "", "systemd-resolved lists no server"},
		{"nameserver 192.0.2.53\r\n", "", "", "names no server; /etc/resolv.conf has a nameserver line"},
		{"nameserver 192.0.2.1\n nameserver 192.0.2.53\n", "", "", "cannot read"},
		{"nameserver 192.0.2.53\n", "", "#hosts: dns\nhosts: files\n", "lacks dns"},
	} {
		r := Resolver{
			ResolvConf: ParseResolvConf([]byte(c.conf)), Upstream: ParseResolvConf([]byte(c.upstream)).Servers,
			Order: ParseNSSwitch([]byte(c.nsswitch), "hosts"),
		}
		if got := strings.Join(r.Problems(), "; "); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

// Recorded from nft 1.0.6.
const nftSample = `table inet edge {
	counter hits {
		packets 12 bytes 720
	}

	set blocked {
		type ipv4_addr
		flags interval
		elements = { 192.0.2.0/24, 198.51.100.1,
			     198.51.100.7 }
	}

	set web {
		type inet_service
		elements = { 80, 443 }
	}

	chain input {
		comment "x"
		type filter hook input priority filter + 10; policy drop;
		ct state established,related accept
		ct state vmap { invalid : drop, new : accept }
		ip saddr @blocked counter packets 3 bytes 180 drop
		tcp dport @web ct state { new, untracked } accept
		tcp dport { 8080, 9000-9010 } counter packets 0 bytes 0 log prefix "a drop " reject with tcp reset comment "no accept {"
		meta l4proto { tcp, udp } th dport 53 counter name "hits" jump extra
		tcp dport 99 jump {
			accept
		}
		comment "accept"
	}

	chain extra {
		udp dport != 5 return
	}
}
`

// Recorded from iptables 1.8.9.
const iptablesSample = `# Generated by iptables-save v1.8.9 (nf_tables)
*filter
:INPUT DROP [9:540]
:extra - [0:0]
[4:240] -A INPUT -p tcp -m multiport --dports 81,90:95 -m comment --comment "a \" -j ACCEPT" -j REJECT --reject-with icmp-port-unreachable
[0:0] -A INPUT ! -s 10.0.0.0/8 -p udp -m udp ! --dport 7 -m comment --comment -j -g extra
[0:0] -A INPUT -p tcp -m state --state NEW -m tcp --dport 22 -j ACCEPT
[1:60] -A extra -j LOG --log-prefix "x "
COMMIT
*nat
:PREROUTING ACCEPT [0:0]
COMMIT
`

func TestFirewallRules(t *testing.T) {
	nft, saved := ParseNFTRuleset([]byte(nftSample)), ParseIPTablesSave(IPTablesNFT, "ip", []byte(iptablesSample))
	sameLines(t, append(nft.Chains, saved...),
		func(c Chain) string {
			return fmt.Sprintln(c.Family, c.Table, c.Name, c.Hook, c.Policy, c.Filters, len(c.Rules))
		},
		"inet edge input input drop true 7", "inet edge extra false 1",
		"ip filter INPUT input drop true 3", "ip filter extra false 1", "ip nat PREROUTING prerouting accept false 0")
	sameLines(t, nft.Sets, printed, "{inet edge blocked [192.0.2.0/24 198.51.100.1 198.51.100.7]}", "{inet edge web [80 443]}")
	var rules []Rule
	for _, c := range append(nft.Chains, saved...) {
		rules = append(rules, c.Rules...)
	}
	sameLines(t, rules, func(r Rule) string {
		packets := "-"
		if r.Packets != nil {
			packets = fmt.Sprint(*r.Packets)
		}
		return fmt.Sprintln(packets, r.Verdict, r.Target, r.Protocols, r.Ports, r.Conditions)
	},
		"- accept [] [] [ct state established,related]",
		"- [] [] [ct state vmap { invalid : drop, new : accept }]",
		"3 drop [] [] [ip saddr @blocked]",
		"- accept [tcp] [{80 80} {443 443}] []",
		"0 reject [tcp] [{8080 8080} {9000 9010}] []",
		"12 jump extra [tcp udp] [{53 53}] []",
		"- jump { accept; } [tcp] [{99 99}] []",
		"- return [udp] [] [udp dport != 5]",
		"4 reject [tcp] [{81 81} {90 95}] []",
		"0 goto extra [udp] [] [! -s 10.0.0.0/8 ! --dport 7]",
		"0 accept [tcp] [{22 22}] []",
		"1 [] [] []")
	if r := rules[4]; !r.Takes("tcp", 9010) || r.Takes("tcp", 9011) || r.Takes("udp", 8080) || strings.Contains(r.Text, "packets") {
		t.Errorf("wrong reach or text: %+v", r)
	}
}

func FuzzNetwork(f *testing.F) {
	for _, seed := range []string{addressSample, routeSample, bondSample, nftSample, iptablesSample, "Tcp: A\nTcp: 1\n", "nameserver ::1\nsearch a\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		ParseNetSNMP(data)
		ParseNetStat(data)
		ParseSoftnetDrops(data)
		ParseNSSwitch(data, "hosts")
		Resolver{ResolvConf: ParseResolvConf(data)}.Problems()
		rules := 0
		for _, c := range append(ParseNFTRuleset(data).Chains, ParseIPTablesSave(IPTablesNFT, "ip", data)...) {
			rules += len(c.Rules)
		}
		records := max(rules/2, len(ParseIPAddress(data)), len(ParseIPRoute(data)), len(ParseIPRule(data)), len(ParseIPNeighbour(data)),
			len(ParseNetDev(data)), len(ParseHosts(data)), len(ParseBond("b", data).Members))
		if lines := strings.Count(string(data), "\n") + 1; records > lines {
			t.Errorf("%d records from %d lines", records, lines)
		}
	})
}

func TestAMapTooLargeToSpellOutMayAcceptAnything(t *testing.T) {
	rule := "\t\tip saddr vmap { " + strings.Repeat("192.0.2.1 : drop, ", 2000) + "}\n"
	rules := ParseNFTRuleset([]byte("table ip t {\n\tchain c {\n" + rule + rule + "\t}\n}\n")).Chains[0].Rules
	if last := rules[1].Branches; len(rules[0].Branches) != 2000 || len(last) != 1 || last[0].Verdict != "accept" || last[0].Conditions == nil {
		t.Errorf("got %d and %d branches", len(rules[0].Branches), len(last))
	}
}

func TestFirewalldIsKnownInIPTables(t *testing.T) {
	const since2 = "*filter\n:INPUT ACCEPT [0:0]\n:INPUT_POLICIES - [0:0]\n:INPUT_direct - [0:0]\n"
	if got := (Firewall{Chains: ParseIPTablesSave(IPTablesNFT, "ip", []byte(since2))}).Manager(); got != "firewalld" {
		t.Errorf("got %q", got)
	}
}

func TestADormantTableIsOnNoHook(t *testing.T) {
	const input = "\tchain input {\n\t\ttype filter hook input priority filter; policy drop;\n\t\ttcp dport 22 accept\n\t}\n}\n"
	chains := ParseNFTRuleset([]byte("table inet old {\n\tflags dormant\n\n" + input + "table inet new {\n" + input)).Chains
	if len(chains) != 2 || chains[0].Hook != "" || len(chains[0].Rules) != 1 || chains[1].Policy != "drop" {
		t.Errorf("got %+v", chains)
	}
}
