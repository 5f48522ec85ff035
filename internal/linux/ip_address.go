package linux

import (
	"net/netip"
	"slices"
	"strings"
)

// Link is one network interface.
type Link struct {
	Name string
	// State is LinkUp, LinkNoCarrier or LinkDown.
	State     string
	Loopback  bool
	MAC       string
	MTU       int
	Master    string // the bridge or bond that it is part of
	Addresses []Address
	// The rest comes from /proc and /sys.
	Traffic
	Megabits       int64 // 0 where the driver gives no speed
	CarrierChanges int64
}

// The states of a link. One that is down was switched off; one without carrier is on, with nothing at its other end.
const (
	LinkUp        = "up"
	LinkNoCarrier = "no-carrier"
	LinkDown      = "down"
)

// Address is one address of a link.
type Address struct {
	Prefix netip.Prefix
	// Flaw is tentative, dadfailed or deprecated.
	Flaw string
}

// ParseIPAddress reads "ip address". The text is the one format that iproute2 and BusyBox share, and
// BusyBox prints no state, so that comes from the flags.
func ParseIPAddress(data []byte) []Link {
	var links []Link
	for line := range strings.Lines(string(data)) {
		f := strings.Fields(line)
		switch {
		case len(f) < 2:
		case line[0] != ' ' && len(f) > 2 && strings.HasPrefix(f[2], "<"):
			links = append(links, parseLink(f))
		case len(links) == 0:
		case f[0] == "link/ether" || f[0] == "link/infiniband":
			links[len(links)-1].MAC = f[1]
		case f[0] == "inet" || f[0] == "inet6":
			if prefix, ok := parsePrefix(f[1]); ok {
				a, link := Address{Prefix: prefix}, &links[len(links)-1]
				for _, flaw := range []string{"deprecated", "tentative", "dadfailed"} {
					if slices.Contains(f, flaw) {
						a.Flaw = flaw
					}
				}
				link.Addresses = append(link.Addresses, a)
			}
		}
	}
	return links
}

func parseLink(f []string) Link {
	name, flags := strings.TrimSuffix(f[1], ":"), strings.Split(strings.Trim(f[2], "<>"), ",")
	if peer := strings.LastIndexByte(name, '@'); peer > 0 {
		name = name[:peer]
	}
	l := Link{
		Name: name, State: LinkUp, Loopback: slices.Contains(flags, "LOOPBACK"),
		MTU: int(number(wordAfter(f, "mtu"))), Master: wordAfter(f, "master"),
	}
	if !slices.Contains(flags, "UP") {
		l.State = LinkDown
	} else if slices.Contains(flags, "NO-CARRIER") {
		l.State = LinkNoCarrier
	}
	return l
}

// parsePrefix takes a bare address as a prefix of full length.
func parsePrefix(s string) (netip.Prefix, bool) {
	if addr, err := netip.ParseAddr(s); err == nil {
		return netip.PrefixFrom(addr, addr.BitLen()), true
	}
	prefix, err := netip.ParsePrefix(s)
	return prefix, err == nil
}

// wordAfter is the value of a keyword, or "".
func wordAfter(words []string, keyword string) string {
	if i := slices.Index(words, keyword); i >= 0 && i+1 < len(words) {
		return words[i+1]
	}
	return ""
}
