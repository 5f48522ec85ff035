package netprobe

import (
	"net/netip"
	"strings"
	"testing"
)

// These tests ask for decisions alone. Nothing in this package can send a packet.

func target(t *testing.T, text string) (parsed Target) {
	t.Helper()
	if err := parsed.UnmarshalText([]byte(text)); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return parsed
}

func TestOnlyListedTargetsAreAllowed(t *testing.T) {
	list := List{Targets: []string{"gw.test", "DB.test:5432", "https://api.test/healthz?full=1", "10.0.0.0/24:22", "[2001:db8::/64]:53", "192.0.2.7"}}
	for text, want := range map[string]bool{
		"gw.test": true, "gw.test:22": false, "http://gw.test/": false, "x.gw.test": false, "gw.test.": false,
		"db.test": true, "db.TEST:5432": true, "db.test:5433": false, "http://db.test:5432/": false,
		"https://api.test/healthz?full=1": true, "https://api.test:443/healthz?full=1": true, "api.test:443": true,
		"https://api.test/healthz": false, "https://api.test/healthz?full=1&x": false, "https://api.test/Healthz?full=1": false,
		"http://api.test:443/healthz?full=1": false, "https://api.test/x/../healthz?full=1": false,
		"10.0.0.9": true, "10.0.0.9:22": true, "[::ffff:10.0.0.9]:22": true, "10.0.0.9:23": false, "10.0.1.9:22": false,
		"[2001:db8::1]:53": true, "2001:db8::1": true, "2001:db9::1": false, "192.0.2.7": true, "192.0.2.7:80": false,
	} {
		if err := list.Allows(target(t, text)); (err == nil) != want {
			t.Errorf("%s: %v", text, err)
		}
	}
	if err := (List{}).Allows(target(t, "localhost")); err == nil {
		t.Error("an empty list allows localhost")
	}
}

func TestAmbiguousTargetsAreRefused(t *testing.T) {
	for _, text := range []string{
		"", "-x", "a b", "a..b", "2130706433", "0x7f.1", "010.0.0.1", "a:0", "a:65536", "fe80::1%eth0", "[a]:1", "bücher.test", "*.test",
		"ftp://a/", "http://u@a/", "http://u:1@a/", "http://a/#x", `http://a\@b/`, "http:///x", "a/b",
	} {
		if err := new(Target).UnmarshalText([]byte(text)); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

func TestLinkLocalIsRefusedWhateverIsListed(t *testing.T) {
	everything := []string{"0.0.0.0/0", "::/0"}
	list := List{Targets: append([]string{"app.test", "169.254.0.0/16", "fe80::/10"}, everything...), Networks: everything}
	for _, text := range []string{
		"169.254.169.254", "169.254.0.1", "fe80::1", "febf::1", "::ffff:169.254.169.254", "::ffff:a9fe:a9fe", "::169.254.169.254",
		"::ffff:0:a9fe:a9fe", "64:ff9b::a9fe:a9fe", "2002:a9fe:a9fe::1", "fd00:ec2::254", "100.100.100.200", "224.0.0.1", "ff02::1", "0.0.0.0", "::",
		"255.255.255.255",
	} {
		var listed error
		List{Targets: []string{text}}.Check(func(_ string, err error) { listed = err })
		for how, err := range map[string]error{
			"listed": listed, "named": list.Allows(target(t, text)), "resolved": list.AllowsAddress(target(t, "app.test"), netip.MustParseAddr(text)),
		} {
			if err == nil || !strings.Contains(err.Error(), "never probed") {
				t.Errorf("%s, %s: %v", text, how, err)
			}
		}
	}
	for text, want := range map[string]bool{"2001:db8::1%eth0": false, "192.0.2.1": true, "64:ff9b::c000:201": true, "::1": true} {
		if err := list.AllowsAddress(target(t, "app.test"), netip.MustParseAddr(text)); (err == nil) != want {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestResolvedAddressesAreJudged(t *testing.T) {
	for _, c := range []struct {
		networks, name, address string
		want                    bool
	}{
		{"", "app.test", "10.1.2.3", true},
		{"", "app.test", "127.0.0.1", false},
		{"", "app.test", "::ffff:127.0.0.1", false},
		{"", "localhost", "::1", true},
		{"", "other.test", "10.1.2.3", false},
		{"10.0.0.0/8", "app.test", "::ffff:10.1.2.3", true},
		{"10.0.0.0/8", "app.test", "192.0.2.1", false},
		{"10.0.0.0/8", "192.0.2.1", "192.0.2.1", true},
		{"10.0.0.0/8", "192.0.2.1", "10.1.2.3", false},
		{"127.0.0.0/8", "app.test", "127.0.1.1", true},
	} {
		list := List{Targets: []string{"app.test", "localhost", "192.0.2.1"}, Networks: strings.Fields(c.networks)}
		if err := list.AllowsAddress(target(t, c.name), netip.MustParseAddr(c.address)); (err == nil) != c.want {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

// FuzzTarget holds that a program is given the very target that was judged, and that no output upsets a reader.
func FuzzTarget(f *testing.F) {
	for _, seed := range []string{"https://a.test:8443/x?y", "[::1]:80", "http://[::1]", "a", "3 packets transmitted, 1\n 1  10.0.0.1  0.1 ms"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var parsed Target
		if parsed.UnmarshalText([]byte(text)) == nil && len(text) < 2000 && target(t, parsed.String()) != parsed {
			t.Fatalf("%q is read as %+v, and written as %s", text, parsed, parsed)
		}
		out := Output{Stdout: text, Stderr: text}
		out.Lookup()
		out.Connect(netip.AddrPort{})
		out.Handshake()
		out.Request(parsed, netip.AddrPort{})
		out.Echoes()
		out.Route(netip.Addr{})
	})
}
