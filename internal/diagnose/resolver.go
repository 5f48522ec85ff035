package diagnose

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/linux"
)

const resolvConf = "/etc/resolv.conf"

func resolverRules() []Rule {
	return []Rule{
		{"dns.broken", "Programs fail to resolve names, or resolv.conf names only a local server that is not running. The flaw in resolv.conf, nsswitch.conf or hosts is named.", resolverBroken},
	}
}

// flaw is one thing wrong with the resolver. A sure one is a fault even if nobody has complained yet.
type flaw struct {
	file, text, remedy string
	sure               bool
	because            subject
}

func resolverBroken(f *Facts) []Finding {
	var failures []*attempt
	for _, t := range f.troubles() {
		if lines := t.lately(errLookup); len(lines) > 0 {
			failures = append(failures, &attempt{by: t, line: lines[0], count: len(lines), destination: destination{name: f.unresolved(t, lines[0])}})
		}
	}
	// With no complaint, only servers on this host can be shown to be dead.
	conf, _ := f.File(resolvConf)
	var cause flaw
	var flawed bool
	if len(failures) == 0 {
		if cause, flawed = f.deadServers(linux.ParseResolvConf(conf).Servers, false); !flawed {
			return nil
		}
	}
	r, known := f.Resolver()
	if !known {
		return nil
	}
	if !flawed {
		cause, flawed = f.resolverFlaw(r, failures)
	}
	if !flawed {
		// With a sound set-up, a name that failed once is no fault of the host's.
		if failures = slices.DeleteFunc(failures, func(a *attempt) bool { return a.by.Plight == complaining && a.count < 3 }); len(failures) == 0 {
			return nil
		}
		cause = unanswered(r, failures[0])
	} else if !cause.sure && !slices.ContainsFunc(failures, (*attempt).lasting) && r.Absent && r.Target == "" {
		return nil
	}
	n := &Finding{Severity: Warning, Culprit: cause.file, Title: "name resolution (DNS) fails: " + cause.text, Remedy: cause.remedy, about: "dns"}
	if cause.because != "" {
		n.because = []subject{cause.because}
	}
	if len(r.Servers) > 0 {
		n.note("servers", "%s (%s)", addresses(r.Servers), resolvConf)
	}
	if len(r.Order) > 0 {
		n.note("order", "hosts: %s (/etc/nsswitch.conf)", strings.Join(r.Order, " "))
	}
	n.call("network_info", "section", "dns")
	var effects []Finding
	for i, a := range failures {
		if i < 2 {
			n.quote(a.line)
		}
		effects = append(effects, f.victim(n, a.by, a.line, "it cannot resolve "+cmp.Or(a.name, "a name")))
	}
	return append([]Finding{*n}, effects...)
}

// unresolved finds the name that failed, in the error or else in the unit's settings.
func (f *Facts) unresolved(t *Trouble, l Line) string {
	for word := range strings.FieldsFuncSeq(l.Text, func(c rune) bool { return strings.ContainsRune(" \t'\"(),:;=@/[]<>", c) }) {
		word = strings.TrimRight(word, ".")
		_, listed := f.addressOf(word)
		// The names of exceptions have dots too.
		dotted := strings.Contains(word, ".") && word == strings.ToLower(word) && strings.Trim(word, "0123456789.") != "" &&
			!isSourceFile(word) && !containsAny(word, "error", ".service")
		if listed || dotted {
			return word
		}
	}
	for _, d := range f.likelyDestinations(t) {
		if d.name != "" && d.name != "localhost" {
			return d.name
		}
	}
	return ""
}

func (f *Facts) resolverFlaw(r linux.Resolver, failures []*attempt) (flaw, bool) {
	const nsswitch = "/etc/nsswitch.conf"
	for _, a := range failures {
		if _, listed := f.addressOf(a.name); listed && len(r.Order) > 0 && !slices.Contains(r.Order, "files") && !slices.Contains(r.Order, "resolve") {
			return flaw{file: nsswitch, text: a.name + " is in /etc/hosts, but the hosts line of " + nsswitch + " lacks files", remedy: "put files first on that line", sure: true}, true
		}
	}
	if problems := r.Problems(); len(problems) > 0 {
		found := flaw{file: resolvConf, text: strings.Join(problems, "; "), remedy: "give " + resolvConf + " a nameserver that works, through whatever manages it"}
		if strings.Contains(problems[len(problems)-1], nsswitch) {
			found.file, found.remedy = nsswitch, "add dns to the hosts line of "+nsswitch+", after files"
		}
		if strings.Contains(r.Target, "systemd") {
			found.because = unitSubject("systemd-resolved.service")
		}
		return found, true
	}
	if info, known := f.Stat(resolvConf); known && info.Err == nil && info.Mode.Perm()&0o004 == 0 {
		text := fmt.Sprintf("%s has mode %04o, so services that do not run as root cannot read it", resolvConf, info.Mode.Perm())
		return flaw{file: resolvConf, text: text, remedy: "give it mode 0644"}, true
	}
	return f.deadServers(r.Servers, len(failures) > 0)
}

// deadServers finds that none of the servers which the C library asks can answer.
func (f *Facts) deadServers(servers []netip.Addr, complaints bool) (found flaw, _ bool) {
	const asked = 3
	dockers := netip.AddrFrom4([4]byte{127, 0, 0, 11}) // reached by address translation
	var reasons []string
	found = flaw{file: resolvConf, remedy: "start the resolver, or name one that works in " + resolvConf, sure: true}
	for _, server := range servers[:min(len(servers), asked)] {
		if f.isHere(destination{addr: server}) {
			if _, known := f.Sockets(); !known || server == dockers || slices.ContainsFunc(f.listeners(), func(s linux.Socket) bool {
				return s.Local.Port() == 53 && (s.Local.Addr() == server || s.Local.Addr().IsUnspecified())
			}) {
				return found, false
			}
			reasons, found.because = append(reasons, fmt.Sprintf("nothing listens on %s port 53", server)), portSubject(53)
			continue
		}
		if !complaints {
			return found, false
		}
		routes, known := f.Routes()
		if route, routed := linux.RouteTo(routes, server); !known || routed && route.Kind == "" && !route.LinkDown {
			return found, false
		}
		reasons, found.sure = append(reasons, fmt.Sprintf("there is no route to %s", server)), false
		found.remedy = "name a server that this host can reach in " + resolvConf + ", or restore the route to it"
	}
	found.text = resolvConf + " names no server that can answer: " + strings.Join(reasons, "; ")
	return found, len(reasons) > 0
}

// unanswered tells a server that is silent from one that does not know the name.
func unanswered(r linux.Resolver, a *attempt) flaw {
	servers := addresses(r.Servers)
	if len(r.Upstream) > 0 {
		servers = addresses(r.Upstream)
	}
	if containsAny(strings.ToLower(a.line.Text), "not known", "no such host", "notfound", "no address associated", "nxdomain") {
		name := cmp.Or(a.name, "the name")
		return flaw{file: cmp.Or(a.name, resolvConf), text: name + " is known neither to /etc/hosts nor to " + servers, remedy: "correct the name, or add its record"}
	}
	return flaw{file: resolvConf, text: "likely " + servers + ", named in " + resolvConf + ", gives no answer", remedy: "check that the server is right, runs, and that no firewall stops port 53"}
}

func addresses(addrs []netip.Addr) string {
	var words []string
	for _, addr := range addrs {
		words = append(words, addr.String())
	}
	return some(words, 3)
}
