package diagnose

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
)

// attempt is a connection that a program says it could not make.
type attempt struct {
	by    *Trouble
	line  Line // the last that says so
	count int
	destination
	// inferred means that the destination comes from an earlier line or the unit's settings, not from the error.
	inferred bool
}

// destination is what a text gives of the other end. Any part may be missing.
type destination struct {
	name string
	addr netip.Addr
	port int
}

// attempts lists the failed connections that still matter: those just logged, and those that ended a unit.
func (f *Facts) attempts() []*attempt {
	return f.memos.attempts.get(f, func() (all []*attempt) {
		const most = 8 // for each program
		for _, t := range f.troubles() {
			var own []*attempt
			for _, l := range t.lately(errRefused, errUnreachable, errTimedOut) {
				found, inferred := f.destinations(l.Text), false
				if len(found) == 0 && l.Errno != errTimedOut {
					if found, inferred = f.announced(l), true; len(found) == 0 {
						found = f.likelyDestinations(t)
					}
				}
				if len(found) == 0 {
					found = []destination{{}}
				}
				for _, d := range found {
					if i := slices.IndexFunc(own, func(a *attempt) bool { return a.destination == d }); i >= 0 {
						own[i].count++
					} else if len(own) < most {
						own = append(own, &attempt{t, l, 1, d, inferred})
					}
				}
			}
			all = append(all, own...)
		}
		return all
	})
}

// lately lists, newest first, a program's last reports of these errors. What a unit said long before it ended is left out.
func (t *Trouble) lately(kinds ...Errno) (lines []Line) {
	const most = 40
	for _, l := range slices.Backward(t.Lines) {
		if len(lines) < most && slices.Contains(kinds, l.Errno) && !l.fromManager() && (t.Plight == complaining || t.At.Sub(l.Time) < 2*time.Minute) {
			lines = append(lines, l)
		}
	}
	return lines
}

// lasting tells a fault from one stray error. A proxy logs once for each request, so its word is enough.
func (a *attempt) lasting() bool {
	return a.by.Plight != complaining || a.count > 1 || containsAny(a.line.Text, "upstream", "backend", "proxy")
}

// destinations reads where a message says a connection was meant to go.
func (f *Facts) destinations(text string) (found []destination) {
	// A proxy names its own client and address too.
	if _, upstream, ok := strings.Cut(text, `upstream: "`); ok {
		text, _, _ = strings.Cut(upstream, `"`)
	}
	text = strings.ReplaceAll(text, `"`, "'")
	if _, rest, ok := strings.Cut(text, "/dev/tcp/"); ok { // bash
		text = strings.Replace(rest, "/", ":", 1)
	}
	words := strings.FieldsFunc(text, func(c rune) bool {
		return !strings.ContainsRune(".:-_[]", c) && (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z')
	})
	var d destination
	for i, word := range words {
		word = strings.TrimRight(word, ".:")
		name, port := word, false
		if at := strings.LastIndexByte(word, ':'); at > 0 && (strings.Count(word, ":") == 1 || word[at-1] == ']') {
			name, port = word[:at], !isSourceFile(word[:at])
		}
		name = strings.Trim(name, "[]")
		if addr, err := netip.ParseAddr(name); err == nil {
			d.addr, text = addr.Unmap(), strings.ReplaceAll(text, name, "host") // the end of an IPv6 address is no port
			break
		}
		beforePort := i+1 < len(words) && words[i+1] == "port"
		introduced := i > 0 && (words[i-1] == "host" || words[i-1] == "to" || words[i-1] == "at")
		if addr, known := f.addressOf(name); known && (port || beforePort || introduced || strings.Contains(name, ".")) {
			d.name, d.addr = name, addr
		} else if d.name == "" && strings.Trim(name, "0123456789-T") != "" && (port || beforePort && (introduced || strings.Contains(name, "."))) {
			d.name = name
		}
	}
	ports := linux.PortsIn(text)
	for _, port := range ports[:min(len(ports), 2)] {
		found = append(found, destination{d.name, d.addr, port})
	}
	if len(found) == 0 && d.addr.IsValid() {
		return []destination{d}
	}
	return found
}

// announced reads where a program said it was connecting, just before an error that does not say. A connection
// that then succeeded, or is to a port that listens while the errors go on, is another one.
func (f *Facts) announced(failure Line) []destination {
	for _, l := range slices.Backward(f.recentLines()) {
		if gap := failure.Time.Sub(l.Time); gap < 0 || gap >= time.Second || l.Source != failure.Source || l.PID != failure.PID || l.Status != 0 {
			continue
		}
		switch text := " " + strings.ToLower(l.Text); {
		case strings.Contains(text, "connecting to"):
			goesOn := failure.Errno == errRefused && f.Now.Sub(failure.Time) < 5*time.Second
			return slices.DeleteFunc(f.destinations(l.Text), func(d destination) bool { return goesOn && f.listens(d) })
		case containsAny(text, " connected", "connection established"):
			return nil
		}
	}
	return nil
}

func (f *Facts) listens(d destination) bool { return f.isHere(d) && len(f.listenersOn(d.port)) > 0 }

// likelyDestinations looks for the other end of an error that names none, as Python's do: in the
// stack trace, the unit's settings and the files that they name.
func (f *Facts) likelyDestinations(t *Trouble) (found []destination) {
	const most = 4
	for _, text := range f.settingsOf(t) {
		for _, d := range f.destinations(text) {
			if !d.addr.IsUnspecified() && !strings.Contains(strings.ToLower(text), "listen") && !slices.Contains(found, d) && len(found) < most {
				found = append(found, d)
			}
		}
	}
	// Of a script, only the ports may be known.
	for _, c := range t.Settings.Commands {
		for _, script := range pathsIn(c.Line, "") {
			if len(found) == 0 && !hasAnyPrefix(script, "/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/") {
				probed, _ := f.Probe(host.Probe{Kind: host.ProbePorts, Path: script})
				for _, port := range probed.Ports[:min(len(probed.Ports), most)] {
					found = append(found, destination{port: port})
				}
			}
		}
	}
	return found
}

// isSourceFile tells "main.go:80" from an address.
func isSourceFile(name string) bool { return len(linux.PortsIn(name+":80")) == 0 }

// settingsOf lists the texts that may say what a unit talks to.
func (f *Facts) settingsOf(t *Trouble) (texts []string) {
	for _, l := range slices.Backward(t.Lines) {
		if !l.fromManager() && !strings.Contains(l.Text, `File "`) && (l.Continues || t.Plight != complaining) {
			texts = append(texts, l.Text)
		}
	}
	for _, c := range t.Settings.Commands {
		texts = append(texts, c.Line)
	}
	for _, file := range t.files() {
		lines, _ := f.Text(file)
		for _, line := range lines {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' && !strings.HasPrefix(line, "Documentation=") {
				texts = append(texts, line)
			}
		}
	}
	return texts
}

// files lists the files that define a unit, and those under /etc that its commands name.
func (t *Trouble) files() []string {
	files := append([]string{t.File}, t.DropIns...)
	for _, e := range t.Settings.EnvironmentFiles {
		files = append(files, e.Path)
	}
	for _, c := range t.Settings.Commands {
		files = append(files, slices.DeleteFunc(pathsIn(c.Line, ""), func(p string) bool { return !strings.HasPrefix(p, "/etc/") })...)
	}
	return slices.DeleteFunc(files, func(file string) bool { return file == "" })
}

// addressOf looks a name up in /etc/hosts.
func (f *Facts) addressOf(name string) (netip.Addr, bool) {
	if name == "localhost" {
		return netip.AddrFrom4([4]byte{127, 0, 0, 1}), true
	}
	r, _ := f.Resolver()
	for _, entry := range r.Hosts {
		if slices.Contains(entry.Names, name) {
			return entry.Address, true
		}
	}
	return netip.Addr{}, false
}

// isHere reports whether a destination is this host. One that names no host is taken to be.
func (f *Facts) isHere(d destination) bool {
	if !d.addr.IsValid() {
		return d.name == ""
	}
	_, own := f.linkWith(d.addr)
	return own || d.addr.IsLoopback() || d.addr.IsUnspecified()
}

// linkWith finds the link that has an address.
func (f *Facts) linkWith(addr netip.Addr) (linux.Link, bool) {
	n, _ := f.Network()
	for _, l := range n.Links {
		if slices.ContainsFunc(l.Addresses, func(a linux.Address) bool { return a.Prefix.Addr() == addr }) {
			return l, true
		}
	}
	return linux.Link{}, false
}

// attemptsOn lists the failed connections to a port of this host.
func (f *Facts) attemptsOn(port int) (found []*attempt) {
	for _, a := range f.attempts() {
		if a.port == port && f.isHere(a.destination) {
			found = append(found, a)
		}
	}
	return found
}

func (d destination) String() string {
	text := d.name
	if d.addr.IsValid() && (d.name == "" || d.name == "localhost") {
		text = d.addr.String()
	} else if d.addr.IsValid() {
		text += " (" + d.addr.String() + ")"
	}
	if d.port != 0 {
		text = strings.TrimSpace(fmt.Sprintf("%s port %d", text, d.port))
	}
	return cmp.Or(text, "the network")
}

// withVictims gives a cause, quoting the first who suffer from it, and each of them as its effect.
func (f *Facts) withVictims(cause *Finding, attempts []*attempt) []Finding {
	var effects []Finding
	for i, a := range attempts {
		if i < 2 {
			cause.quote(a.line)
		}
		effects = append(effects, f.victim(cause, a.by, a.line, fmt.Sprintf("it %scannot reach %s", likely(a.inferred), a.destination)))
	}
	return append([]Finding{*cause}, effects...)
}

// victim is the finding about a program that suffers from a cause, into which it folds.
func (f *Facts) victim(cause *Finding, t *Trouble, l Line, why string) Finding {
	n := f.explain(t, t.Name, why, l)
	n.because, n.Remedy = []subject{cause.about}, cause.Remedy
	if t.Plight == complaining { // it runs, and may have a fault of its own
		n.about, n.breaks = "", []subject{unitSubject(t.Name)}
	}
	return *n
}
