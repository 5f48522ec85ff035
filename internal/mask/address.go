package mask

import (
	"net/netip"
	"slices"
	"strings"
)

func addresses(spans []span, s string) []span {
	for at := 0; at < len(s); at++ {
		if !isHex(s[at]) || isAlnum(byteAt(s, at-1)) && !escaped(s, at) {
			continue
		}
		ip, end := v4At(s, at)
		if !ip.IsValid() {
			ip, end = v6At(s, at)
		}
		if !ip.IsValid() {
			continue
		}
		// These say nothing of who, and much of what is wrong. 0/8 and 240/4 cover wildcards and netmasks.
		if raw := ip.AsSlice(); !ip.IsLoopback() && !ip.IsMulticast() && (ip.Is6() || raw[0] != 0 && raw[0] < 240) {
			spans = append(spans, span{at, end, address, string(raw)})
		}
		at = end
	}
	return spans
}

// escaped reports whether \n, \r or \t is spelt out before an offset, as in a JSON log.
func escaped(s string, at int) bool {
	return byteAt(s, at-2) == '\\' && strings.IndexByte("nrt", s[at-1]) >= 0
}

// quadEnd is where four dotted numbers end, or 0.
func quadEnd(s string, at int) int {
	for i := 0; ; i++ {
		end := skip(s, at, isDigit)
		switch {
		case end == at || end > at+3:
			return 0
		case i == 3:
			return end
		case byteAt(s, end) != '.':
			return 0
		}
		at = end + 1
	}
}

func v4At(s string, at int) (ip netip.Addr, end int) {
	end = quadEnd(s, at)
	longer := byteAt(s, at-1) == '.' && isDigit(byteAt(s, at-2)) || byteAt(s, end) == '.' && isDigit(byteAt(s, end+1))
	if end > 0 && !longer && !isAlnum(byteAt(s, end)) && !isVersion(s, at, end) {
		ip, _ = netip.ParseAddr(s[at:end])
	}
	return ip, end
}

// isVersion judges four dotted numbers by what surrounds them.
func isVersion(s string, at, end int) bool {
	rest := s[end:]
	switch next := byteAt(rest, 1); {
	case byteAt(rest, 0) == '-' && isDigit(next) && quadEnd(rest, 1) == 0 && byteAt(s, at-1) != '-': // a package's revision, not a range
		return true
	case (byteAt(rest, 0) == '+' || byteAt(rest, 0) == '~') && isAlnum(next):
		return true
	case slices.ContainsFunc([]string{".jar", ".tar", ".tgz", ".zip", ".rpm", ".deb", ".so"}, func(ext string) bool {
		return strings.HasPrefix(rest, ext) && !isLetter(byteAt(rest, len(ext)))
	}):
		return true
	case strings.HasSuffix(s[:at], ".so."):
		return true
	case byteAt(s, at-1) == '/': // Chrome/120.0.0.0, but neither a path nor Java's host/address:port
		word := skipBack(s, at-1, isLetter)
		return s[word] >= 'A' && s[word] <= 'Z' && byteAt(s, word-1) != '/' && byteAt(rest, 0) != ':' && byteAt(s, at-2) >= 'a'
	}
	before := strings.ToLower(strings.TrimRight(s[max(0, at-16):at], ` :="'`))
	return slices.ContainsFunc([]string{"version", "release", "firmware", "build"}, func(word string) bool { return strings.HasSuffix(before, word) })
}

// v6At knows addresses by their first group, which sets them apart from times, MAC addresses and C++ names.
func v6At(s string, at int) (ip netip.Addr, end int) {
	const longest = len("ffff:ffff:ffff:ffff:ffff:ffff:255.255.255.255:65535")
	if byteAt(s, at+4) != ':' || s[at] != '2' && s[at] != '3' && s[at]|0x20 != 'f' || skip(s, at, isHex) != at+4 {
		return ip, 0
	}
	text := s[at:skip(s[:min(len(s), at+longest)], at, func(c byte) bool { return isHex(c) || c == ':' || c == '.' })]
	// A port, or the sentence's punctuation, may follow.
	for range 3 {
		if ip, err := netip.ParseAddr(text); err == nil && !isAlnum(byteAt(s, at+len(text))) && strings.ContainsAny(text, "0123456789") {
			return ip, at + len(text)
		}
		text = text[:max(0, strings.LastIndexAny(text, ":."))]
	}
	return ip, 0
}
