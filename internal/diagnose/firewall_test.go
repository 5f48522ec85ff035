package diagnose

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/linux"
)

func TestPacketsThroughFirewalls(t *testing.T) {
	// Abridged from the shapes that ufw with fail2ban, and firewalld, give their rules.
	ufw := linux.Firewall{Chains: linux.ParseIPTablesSave(linux.IPTablesNFT, "ip", []byte(`*filter
:INPUT DROP [9:0]
:f2b-sshd - [0:0]
:before - [0:0]
:not-local - [0:0]
:user - [0:0]
[1:0] -A INPUT -p tcp -m multiport --dports 22 -j f2b-sshd
[1:0] -A INPUT -j before
[4:0] -A f2b-sshd -s 198.51.100.7/32 -j REJECT --reject-with icmp-port-unreachable
[1:0] -A f2b-sshd -j RETURN
[1:0] -A before -i lo -j ACCEPT
[1:0] -A before -m conntrack --ctstate RELATED,ESTABLISHED -j ACCEPT
[1:0] -A before -m conntrack --ctstate INVALID -j DROP
[1:0] -A before -p icmp -m icmp --icmp-type 8 -j ACCEPT
[1:0] -A before -j not-local
[1:0] -A before -j user
[1:0] -A not-local -m addrtype --dst-type LOCAL -j RETURN
[1:0] -A not-local -j DROP
[1:0] -A user -p tcp -m multiport --dports 22,443 -j ACCEPT
[3:0] -A user -p tcp -m tcp --dport 8080 -j DROP
[3:0] -A user -d 192.0.2.10/32 ! -i lo -p tcp -m tcp --dport 8081 -j DROP
[1:0] -A user -s 192.0.2.0/24 -p tcp -m tcp --dport 5432 -j ACCEPT
[1:0] -A user -i wg+ -p tcp -m tcp --dport 9100 -j ACCEPT
`))}
	firewalld := linux.ParseNFTRuleset([]byte(`table inet firewalld {
	chain filter_INPUT {
		type filter hook input priority filter + 10; policy accept;
		ct state { established, related } accept
		ct status dnat accept
		iifname "lo" accept
		ct state invalid drop
		jump filter_INPUT_ZONES
		reject with icmpx admin-prohibited
	}
	chain filter_INPUT_ZONES {
		iifname { "docker0", "virbr0" } goto filter_IN_trusted
		goto filter_IN_public
	}
	chain filter_IN_trusted {
		accept
	}
	chain filter_IN_public {
		tcp dport 22 accept
		iifname != "eth0" tcp dport 81 accept
		tcp dport 82 limit rate 10/second accept
	}
}
table ip6 other {
	chain in {
		type filter hook input priority 0; policy drop;
	}
}
table ip local {
	chain out {
		type filter hook output priority 0; policy accept;
		tcp dport 6000 drop
	}
}
`))
	// The forms are as nft 1.0.6 prints them.
	lookups := linux.ParseNFTRuleset([]byte(`table ip filter {
	set trusted {
		type ifname
		elements = { "wg0",
			     "wg1" }
	}
	map ports {
		type inet_service : verdict
		elements = { 23 : drop, 80-90 : jump web }
	}
	chain web {
		tcp dport 80 accept
	}
	chain outer {
		tcp dport 443 accept
	}
	chain input {
		type filter hook input priority filter; policy drop;
		ct state vmap { invalid : drop, established : accept, related : accept }
		ct state != new accept
		ct state ! new accept
		iifname vmap { "eth*" : jump outer, "lo" : accept }
		iifname @trusted accept
		tcp dport vmap @ports
		tcp dport vmap { 22 comment "s" : accept }
		ip protocol . th dport vmap { tcp . 25 : accept, udp . 53 : accept }
		meta l4proto . th dport { tcp . 110 } counter packets 0 bytes 0 accept comment "x"
		iifname . tcp dport { "eth1" . 143 } accept
		tcp dport 82 log flags tcp sequence,options flags ip options meta mark set 0x00000001 accept
		tcp dport 83 jump {
			ip saddr 192.0.2.4 drop
			accept
		}
	}
}
`))
	input := func(policy string, rules ...string) linux.Firewall {
		return linux.ParseNFTRuleset([]byte("table inet t { # progname x\n\tflags owner,persist\n\tset open {\n\t\ttype inet_service\n\t\tsize 9\t# count 2\n" +
			"\t\telements = { 22 comment \"ssh, 23 is shut\",\n\t\t\t     80-90 counter packets 0 bytes 0 }\n\t}\n" +
			"\tchain in {\n\t\ttype filter hook input priority filter; policy " + policy + ";\n\t\t" + strings.Join(rules, "\n\t\t") + "\n\t}\n}\n"))
	}
	ingress := func(family, devices string) linux.Firewall {
		return linux.ParseNFTRuleset([]byte("table " + family + " t {\n\tchain edge {\n\t\ttype filter hook ingress " + devices +
			" priority filter; policy accept;\n\t\ttcp dport 22 drop\n\t}\n}\n"))
	}
	saved := func(policy, rule string) linux.Firewall {
		return linux.Firewall{Chains: linux.ParseIPTablesSave(linux.IPTablesNFT, "ip", []byte("*filter\n:INPUT "+policy+" [0:0]\n[0:0] -A INPUT "+rule+"\n"))}
	}
	for _, c := range []struct {
		fw   linux.Firewall
		link string
		port uint16
		want string
	}{
		{ufw, "eth0", 443, "open"},
		{ufw, "eth0", 22, "f2b-sshd aimed some"},
		{ufw, "eth0", 8080, "user aimed"},
		{ufw, "lo", 8080, "open"},
		{ufw, "eth0", 8081, "user aimed"},
		{ufw, "eth0", 5432, "INPUT some"},
		{ufw, "eth0", 9100, "INPUT"},
		{ufw, "wg0", 9100, "open"},
		{firewalld, "eth0", 22, "open"},
		{firewalld, "eth0", 80, "filter_INPUT"},
		{firewalld, "virbr0", 80, "open"},
		{firewalld, "eth0", 81, "filter_INPUT"},
		{firewalld, "eth1", 81, "open"},
		{firewalld, "eth0", 82, "filter_INPUT some"},
		{firewalld, "lo", 6000, "out aimed"},
		{lookups, "eth0", 7000, "input"},
		{lookups, "lo", 7000, "open"},
		{lookups, "wg1", 7000, "open"},
		{lookups, "eth0", 443, "open"},
		{lookups, "ens3", 443, "input"},
		{lookups, "eth0", 23, "input aimed"},
		{lookups, "eth0", 22, "open"},
		{lookups, "eth0", 80, "open"},
		{lookups, "eth0", 81, "input"},
		{lookups, "eth0", 25, "open"},
		{lookups, "eth0", 53, "input"},
		{lookups, "eth0", 110, "open"},
		{lookups, "eth0", 143, "input"},
		{lookups, "eth1", 143, "open"},
		{lookups, "eth0", 82, "open"},
		{lookups, "eth0", 83, "input some"},
		{saved("ACCEPT", "-m conntrack ! --ctstate NEW -j DROP"), "eth0", 22, "open"},
		{saved("ACCEPT", "-p tcp -m multiport ! --dports 22,80:90 -j DROP"), "eth0", 85, "open"},
		{saved("ACCEPT", "-p tcp -m multiport ! --dports 22,80:90 -j DROP"), "eth0", 23, "INPUT"},
		{saved("DROP", "-j NFQUEUE --queue-num 0"), "eth0", 22, "open"},
		{input("drop", "queue flags bypass to 0"), "eth0", 22, "open"},
		{input("drop", "tcp dport @open accept"), "eth0", 22, "open"},
		{input("drop", "tcp dport @open accept"), "eth0", 85, "open"},
		{input("drop", "tcp dport @open accept"), "eth0", 23, "in"},
		{input("drop", "tcp dport 22 tcp flags & (fin | syn | rst | ack) == syn accept"), "eth0", 22, "open"},
		{input("drop", "tcp flags syn / fin,syn,rst,ack tcp dport 22 accept"), "eth0", 22, "open"},
		{input("accept", "tcp flags syn tcp dport 22 drop"), "eth0", 22, "in aimed"},
		{input("accept", "tcp flags & (syn | ack) == syn | ack drop", "tcp flags & (fin | syn | rst | ack) != syn drop"), "eth0", 22, "open"},
		{input("drop", "tcp dport 22 last used 1s accept"), "eth0", 22, "open"},
		{input("drop", "meta l4proto { 6, 17 } th dport 53 accept"), "eth0", 53, "open"},
		{input("accept", `tcp dport 22 xt match "comment" xt target "REJECT"`), "eth0", 22, "in aimed"},
		{input("accept", `xt match "recent" xt target "REJECT"`, `xt target "LOG"`), "eth0", 22, "open"},
		{input("accept", "tcp dport != { 22, 80 } drop"), "eth0", 23, "in"},
		{input("accept", "tcp dport != { 22, 80 } drop"), "eth0", 80, "open"},
		{input("accept", "tcp dport 20-30 tcp dport != 25 drop"), "eth0", 31, "open"},
		{input("accept", `tcp dport vmap { 22 comment "a : b" : accept, * : drop }`), "eth0", 22, "open"},
		{input("accept", `tcp dport vmap { 22 comment "a : b" : accept, * : drop }`), "eth0", 23, "in"},
		{input("drop", "tcp dport . @nh,32,32 vmap { 22 . 0x34 : accept }"), "eth0", 22, "in some"},
		{input("accept", " counter packets 0 bytes 0 drop", "meta l4proto tcp  counter packets 0 bytes 0 drop"), "eth0", 22, "open"},
		{input("accept", "tcp dport > 1024 drop"), "eth0", 1024, "open"},
		{input("accept", "tcp dport > 1024 drop"), "eth0", 1025, "in"},
		{input("drop", "tcp dport < 1024 accept"), "eth0", 1023, "open"},
		{input("drop", "tcp dport < 1024 accept"), "eth0", 1024, "in"},
		{input("drop", "tcp dport >= 80 tcp dport <= 90 accept"), "eth0", 80, "open"},
		{input("drop", "tcp dport >= 80 tcp dport <= 90 accept"), "eth0", 90, "open"},
		{input("drop", "tcp dport >= 80 tcp dport <= 90 accept"), "eth0", 91, "in"},
		{ingress("netdev", `device "eth0"`), "eth0", 22, "edge aimed"},
		{ingress("netdev", `device "eth0"`), "eth1", 22, "open"},
		{ingress("netdev", "devices = { eth0, eth1 }"), "eth1", 22, "edge aimed"},
		{ingress("inet", `devices = { "eth0", "eth1" }`), "eth1", 22, "edge aimed"},
		{ingress("inet", `devices = { "eth0", "eth1" }`), "lo", 22, "open"},
		{input("drop", `tcp dport 80 log prefix "web:  " counter packets 0 bytes 0 accept`), "eth0", 80, "open"},
		{input("drop", "fib daddr . iif type vmap { local : accept }"), "eth0", 22, "in some"},
	} {
		got := []string{"open"}
		if b := blockOf(c.fw, packet{linux.Socket{Protocol: "tcp", Local: netip.AddrPortFrom(netip.IPv4Unspecified(), c.port)}, c.link}); b != nil {
			if got[0] = b.chain.Name; b.aimed {
				got = append(got, "aimed")
			}
			if b.some {
				got = append(got, "some")
			}
		}
		if got := strings.Join(got, " "); got != c.want {
			t.Errorf("%s, port %d on %s: %s, want %s", c.fw.Chains[0].Rules[0].Text, c.port, c.link, got, c.want)
		}
	}
}

func TestChainsThatLoopEnd(t *testing.T) {
	fw := linux.ParseNFTRuleset([]byte("table ip t {\n\tchain a {\n\t\ttype filter hook input priority 0; policy drop;\n\t\tjump a\n\t\tjump a\n\t}\n}\n"))
	if b := blockOf(fw, packet{to: linux.Socket{Protocol: "tcp"}}); b != nil {
		t.Errorf("a walk that was cut short blames %s", b)
	}
}
