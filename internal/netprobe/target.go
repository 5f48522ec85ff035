// Package netprobe says what a network probe may reach, and reads what the probing programs print. It sends nothing.
//
// Whatever a caller chooses in a probe leaves the host, so each part of a target must be on the operator's list.
package netprobe

import (
	"cmp"
	"errors"
	"net/netip"
	"strconv"
	"strings"
)

// Target is a host, a host and port, or a URL.
type Target struct {
	// Scheme is "http" or "https", or empty along with Path.
	Scheme string
	// Host is a name in lower case, or an address without brackets.
	Host string
	Port uint16
	// Path includes the query.
	Path string
}

// UnmarshalText takes nothing that two programs could read in two ways: no user, fragment, zone or odd spelling of an address.
func (t *Target) UnmarshalText(text []byte) error {
	s := strings.TrimSpace(string(text))
	if len(s) > 2048 || strings.ContainsFunc(s, func(r rune) bool { return r <= ' ' || r > '~' || r == '#' || r == '\\' }) {
		return errors.New(`must be at most 2048 ASCII characters, with no blank, "#" or "\"`)
	}
	*t = Target{}
	if scheme, rest, isURL := strings.Cut(s, "://"); isURL {
		t.Scheme, s, t.Path = strings.ToLower(scheme), rest, "/"
		if t.Port = map[string]uint16{"http": 80, "https": 443}[t.Scheme]; t.Port == 0 {
			return errors.New("must be an http or https URL; for another service, give HOST:PORT")
		}
		if at := strings.IndexAny(rest, "/?"); at >= 0 {
			s, t.Path = rest[:at], "/"+strings.TrimPrefix(rest[at:], "/")
		}
	}
	name, port, err := cutPort(s)
	if t.Port = cmp.Or(port, t.Port); err != nil {
		return err
	}
	if address, err := netip.ParseAddr(name); err == nil && address.Zone() == "" {
		t.Host = address.Unmap().String()
	} else if t.Host = strings.ToLower(name); !isHostName(t.Host) {
		return errors.New("must be a host, HOST:PORT or a URL, such as db.example.com:5432")
	}
	return nil
}

// cutPort also takes the brackets off an IPv6 address or network.
func cutPort(s string) (name string, port uint16, err error) {
	name = s
	if at := strings.LastIndexByte(s, ':'); at > 0 && (s[at-1] == ']' || strings.Count(s, ":") == 1) {
		n, err := strconv.ParseUint(s[at+1:], 10, 16)
		if err != nil || n == 0 {
			return "", 0, errors.New("must have a port from 1 to 65535")
		}
		name, port = s[:at], uint16(n)
	}
	if inner, ok := strings.CutPrefix(name, "["); ok && strings.HasSuffix(inner, "]") && strings.Contains(inner, ":") {
		name = strings.TrimSuffix(inner, "]")
	}
	return name, port, nil
}

// isHostName wants the last label to start with a letter, since resolvers read 0x7f.1 or 2130706433 as addresses.
func isHostName(name string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	labels := strings.Split(strings.TrimSuffix(name, "."), ".")
	for _, label := range labels {
		if label == "" || len(label) > 63 || label[0] == '-' || strings.Trim(label, letters+"0123456789-_") != "" {
			return false
		}
	}
	return len(name) <= 254 && strings.Contains(letters, labels[len(labels)-1][:1])
}

// Address is the host, if that is no name.
func (t Target) Address() (netip.Addr, bool) {
	address, err := netip.ParseAddr(t.Host)
	return address, err == nil
}

// String is the form that UnmarshalText reads.
func (t Target) String() string {
	text := t.Host
	if t.Port != 0 && strings.Contains(text, ":") {
		text = "[" + text + "]"
	}
	if t.Port != 0 && (t.Scheme != "http" || t.Port != 80) && (t.Scheme != "https" || t.Port != 443) {
		text += ":" + strconv.Itoa(int(t.Port))
	}
	if t.Scheme != "" {
		return t.Scheme + "://" + text + t.Path
	}
	return text
}
