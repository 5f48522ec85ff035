package netprobe

import (
	"cmp"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Output is how a probing program ended. Both texts are as hostile as the server that it spoke to.
type Output struct {
	Stdout, Stderr string
	Exit           int
	Took           time.Duration
	// Late is set if we ended it.
	Late bool
}

func (o Output) step(c Check) Step { return Step{Step: c, Milliseconds: Milliseconds(o.Took)} }

// reason is the end of the first complaint, which is where programs put the cause.
func (o Output) reason() string {
	first, _, _ := strings.Cut(strings.TrimSpace(o.Stderr), "\n")
	return cmp.Or(strings.ToLower(strings.TrimSpace(first[strings.LastIndexByte(first, ':')+1:])), fmt.Sprintf("exit status %d", o.Exit))
}

func number(text string) float64 {
	if n, err := strconv.ParseFloat(text, 64); err == nil && n >= 0 && n < 1e12 {
		return n
	}
	return 0
}

func between(from, to string) float64 {
	return max(0, math.Round((number(to)-number(from))*1e6)/1000)
}

// Lookup reads getent ahosts, whose order is the one that programs try.
func (o Output) Lookup() (s Step, addresses []netip.Addr) {
	const most = 32
	s = o.step(DNS)
	var texts []string
	for line := range strings.Lines(o.Stdout) {
		first, _, _ := strings.Cut(line, " ")
		if a, err := netip.ParseAddr(first); err == nil && !slices.Contains(addresses, a) && len(addresses) < most {
			addresses, texts = append(addresses, a), append(texts, first)
		}
	}
	if s.OK, s.Detail = len(addresses) > 0, strings.Join(texts, ", "); o.Late {
		s.OK, s.Detail = false, "the resolver gave no answer in time"
	} else if !s.OK {
		s.Detail = "no address: the name does not exist, or no name server could be reached"
	}
	return s, addresses
}

const silent = "no answer in time, as when a firewall drops packets or the machine is down"

// Connect reads an attempt to connect, which may print the times of its start and end.
func (o Output) Connect(to netip.AddrPort) Step {
	s := o.step(TCP)
	if times := strings.Fields(o.Stdout); len(times) == 2 {
		s.Milliseconds = between(times[0], times[1])
	}
	switch {
	case o.Late:
		s.Detail = to.String() + ": " + silent
	case o.Exit != 0:
		s.Detail = to.String() + ": " + o.reason()
	default:
		s.OK, s.Detail = true, "connected to "+to.String()
	}
	return s
}

// Handshake reads openssl s_client. Of all that it prints, which includes the session's keys, only these facts are kept.
func (o Output) Handshake() (s Step, chain []Certificate) {
	const mostCertificates, mostNames = 10, 20
	for block, rest := pem.Decode([]byte(o.Stdout)); block != nil && len(chain) < mostCertificates; block, rest = pem.Decode(rest) {
		if c, err := x509.ParseCertificate(block.Bytes); err == nil {
			names := c.DNSNames
			for _, address := range c.IPAddresses {
				names = append(names, address.String())
			}
			chain = append(chain, Certificate{c.Subject.String(), c.Issuer.String(), names[:min(len(names), mostNames)], c.NotBefore, c.NotAfter})
		}
	}
	// The first of each is openssl's own. After it comes whatever the server says.
	field := func(name string) string {
		_, rest, _ := strings.Cut(o.Stdout, "\n"+name)
		value, _, _ := strings.Cut(rest, "\n")
		return value
	}
	protocol, cipher, _ := strings.Cut(field("New, "), ", Cipher is ")
	if protocol != "TLSv1.3" { // that line names the oldest protocol that has the cipher
		protocol = cmp.Or(field("    Protocol  : "), protocol)
	}
	verdict := field("Verification")
	switch s = o.step(TLS); {
	case o.Late && cipher == "":
		s.Detail = "the server accepted the connection, but did not finish the handshake in time"
	case cipher == "" || cipher == "(NONE)" || len(chain) == 0:
		s.Detail = "the handshake failed: " + o.alert()
	case verdict != ": OK":
		s.Detail = "the certificate is not accepted: " + strings.TrimPrefix(verdict, " error: ")
	case o.Exit != 0 && strings.Contains(o.Stderr, "alert"):
		s.Detail = "the certificate is trusted, but the server ended the handshake: " + o.alert()
	default:
		s.OK, s.Detail = true, fmt.Sprintf("%s, %s; trusted, and valid until %s", protocol, cipher, chain[0].NotAfter.Format(time.DateOnly))
	}
	return s, chain
}

// alert is the reason in the first line of OpenSSL's form THREAD:error:CODE:LIBRARY:FUNCTION:REASON:FILE.
func (o Output) alert() string {
	for line := range strings.Lines(o.Stderr) {
		if f := strings.Split(line, ":"); len(f) > 6 && f[1] == "error" {
			if f[5] == "wrong version number" || f[5] == "packet length too long" {
				return f[5] + ", as when the port does not speak TLS"
			}
			return f[5]
		}
	}
	return "the server closed the connection"
}

// CurlFormat makes curl print what Request reads.
const CurlFormat = "%{http_code} %{time_connect} %{time_appconnect} %{time_starttransfer} %{time_total} %{size_download} %{time_namelookup}"

// Request reads curl, as the steps that it got to.
func (o Output) Request(t Target, to netip.AddrPort) (steps []Step, status int) {
	const exitRefused, exitLate = 7, 28
	f := append(strings.Fields(o.Stdout), make([]string, 7)...)
	status, _ = strconv.Atoi(f[0])
	connected, secured, firstByte, end, start := f[1], f[2], f[3], f[4], f[6]
	why, _, _ := strings.Cut(strings.TrimSpace(o.Stderr), "\n")
	if _, cause, ok := strings.Cut(why, ") "); ok {
		why = cause
	}
	if number(connected) == 0 && status == 0 && (o.Late || o.Exit == exitRefused || o.Exit == exitLate) {
		if o.Exit != exitRefused {
			why = silent
		}
		return []Step{{TCP, false, Milliseconds(o.Took), to.String() + ": " + why}}, 0
	}
	steps = []Step{{TCP, true, between(start, connected), "connected to " + to.String()}}
	if t.Scheme == "https" {
		if number(secured) == 0 && status == 0 {
			return append(steps, Step{TLS, false, between(connected, end), why}), 0
		}
		steps, connected = append(steps, Step{TLS, true, between(connected, secured), "trusted"}), secured
	}
	s := Step{HTTP, 0 < status && status < 400 && o.Exit == 0, between(connected, end), why}
	if status > 0 {
		s.Detail = fmt.Sprintf("status %d, first byte after %.1f ms, %.0f bytes", status, between(connected, firstByte), number(f[5]))
		if status/100 == 3 && status != 304 {
			s.Detail += "; a redirect, which is not followed"
		}
		if o.Exit != 0 {
			s.Detail += "; then " + why
		}
	}
	return append(steps, s), status
}

// Echoes reads the summary of iputils' or BusyBox's ping. It is false if ping could not send at all.
func (o Output) Echoes() (s Step, sent bool) {
	s = o.step(Ping)
	for line := range strings.Lines(o.Stdout) {
		var out, back int
		if n, _ := fmt.Sscanf(line, "%d packets transmitted, %d", &out, &back); n == 2 {
			s.OK, sent, s.Detail = back > 0, true, fmt.Sprintf("%d of %d answered", back, out)
		} else if _, times, ok := strings.Cut(line, " = "); ok && strings.Contains(line, "min/avg/max") {
			if f := strings.Split(strings.TrimSuffix(times, " ms\n"), "/"); len(f) >= 3 {
				s.Milliseconds = number(f[1])
				s.Detail += fmt.Sprintf(", in %g to %g ms", number(f[0]), number(f[2]))
			}
		}
	}
	switch {
	case !sent:
		s.Detail = o.reason()
		return s, strings.Contains(s.Detail, "unreachable") || strings.Contains(s.Detail, "no route")
	case !s.OK && strings.Contains(o.Stdout, "Unreachable"):
		s.Detail += "; reported as unreachable"
	case !s.OK:
		s.Detail += "; many firewalls drop ping, so the tcp check says more"
	}
	return s, true
}

// Route reads traceroute with one try a hop. It is false if traceroute could not send at all.
func (o Output) Route(to netip.Addr) (s Step, hops []Hop, sent bool) {
	const mostHops = 64
	s = o.step(Traceroute)
	last := "none"
	for line := range strings.Lines(o.Stdout) {
		f := append(strings.Fields(line), "", "", "", "", "")
		if n, err := strconv.Atoi(f[0]); err == nil && len(hops) < mostHops {
			hop := Hop{Hop: n, Address: "*"}
			if a, err := netip.ParseAddr(f[1]); err == nil {
				hop, last = Hop{n, a.String(), number(f[2]), f[4]}, strings.TrimSpace(fmt.Sprintf("%s at hop %d %s", a, n, f[4]))
				s.OK = a == to
			}
			hops = append(hops, hop)
		}
	}
	if len(hops) == 0 && !o.Late {
		s.Detail = o.reason()
		return s, nil, strings.Contains(s.Detail, "unreachable")
	}
	for n := len(hops); n > 1 && hops[n-1].Address == "*" && hops[n-2].Address == "*"; n-- {
		hops = hops[:n-1]
	}
	if s.Detail = "not reached; the last to answer: " + last; s.OK {
		s.Detail = "reached " + last
	}
	return s, hops, true
}
