package diagnose

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/auscult/auscult/internal/linux"
)

func listenerRules() []Rule {
	return []Rule{
		{"port.wrong_address", "A port listens on loopback, or on one address, and a client is refused at another. " +
			"A port on loopback that no client complains of is reported only when asked about.", wrongAddresses},
		{"port.no_listener", "Nothing listens on a port or socket that a client is refused at, that a running proxy passes requests to, or that was asked about.", noListeners},
	}
}

// listenersOn lists the TCP listeners on a port.
func (f *Facts) listenersOn(port int) (found []linux.Socket) {
	for _, s := range f.listeners() {
		if s.Protocol == "tcp" && int(s.Local.Port()) == port {
			found = append(found, s)
		}
	}
	return found
}

// listenerOf words who holds a socket, which without root is only a uid.
func (f *Facts) listenerOf(s linux.Socket) string {
	if s.PID == 0 {
		return fmt.Sprintf("a process of uid %d", s.UID)
	}
	return who(f.process(s.PID))
}

// askedPorts lists the port that the caller asked about, or those of the unit.
func (f *Facts) askedPorts() (ports []int) {
	if f.Port != 0 {
		return []int{f.Port}
	}
	if f.Focus.Unit == "" {
		return nil
	}
	for _, s := range f.listeners() {
		if port := int(s.Local.Port()); s.PID != 0 && s.Protocol == "tcp" && !slices.Contains(ports, port) && f.process(s.PID).Unit() == f.Focus.Unit {
			ports = append(ports, port)
		}
	}
	return ports
}

// aboutPort starts a finding about a listener that cannot be reached.
func (f *Facts) aboutPort(s linux.Socket, severity Severity) *Finding {
	port := int(s.Local.Port())
	n := &Finding{Severity: severity, Culprit: strconv.Itoa(port), about: portSubject(port), because: []subject{portSubject(port)}}
	if s.PID != 0 {
		n.because = append(n.because, processSubject(s.PID))
		if service := serviceOf(f.process(s.PID)); service != "" {
			n.concerns = append(n.concerns, unitSubject(service))
		}
	}
	return n.call("socket_list", "port", strconv.Itoa(port))
}

func wrongAddresses(f *Facts) (found []Finding) {
	ports := f.askedPorts()
	for _, a := range f.attempts() {
		if !slices.Contains(ports, a.port) {
			ports = append(ports, a.port)
		}
	}
	for _, port := range ports {
		on := f.listenersOn(port)
		if len(on) == 0 || slices.ContainsFunc(on, func(s linux.Socket) bool { return s.Local.Addr().IsUnspecified() && s.Local.Addr().Is6() }) {
			continue
		}
		refused := slices.DeleteFunc(f.attemptsOn(port), func(a *attempt) bool {
			// A client that is given a name tries each of its addresses.
			return a.line.Errno != errRefused || !a.addr.IsValid() || a.addr.IsUnspecified() || slices.ContainsFunc(on, func(s linux.Socket) bool {
				at := s.Local.Addr()
				return at == a.addr || at.IsUnspecified() && a.addr.Is4() || a.name == "localhost" && (at.IsLoopback() || at.IsUnspecified())
			})
		})
		loopback := !slices.ContainsFunc(on, func(s linux.Socket) bool { return !s.Local.Addr().IsLoopback() })
		if len(refused) == 0 && (!loopback || !slices.Contains(f.askedPorts(), port)) {
			continue
		}
		s := on[0]
		n := f.aboutPort(s, Warning)
		n.Title = fmt.Sprintf("%s listens on %s only", f.listenerOf(s), s.Local)
		if len(refused) > 0 {
			n.Title += ", and is called at " + refused[0].addr.String()
		}
		if loopback && (len(refused) == 0 || !refused[0].addr.IsLoopback()) {
			n.Title += ": no other host can reach a loopback address"
		}
		if len(refused) == 0 && f.servesLocally(port) {
			// By design, so it explains nothing that goes wrong at that port.
			n.Severity, n.about, n.because, n.concerns = Info, "", nil, append(n.concerns, n.about)
		}
		if s.PID != 0 {
			p := f.process(s.PID)
			if m, ok := f.portSetting(port, func(file string) bool { u := f.userOf(file); return u != nil && owner(u) == owner(p) }); ok {
				n.note("setting", "%s", m)
			}
			n.command(p)
		}
		n.Remedy = "if it is meant to be reached there, bind it to that address or to all, and restart it"
		found = append(found, f.withVictims(n, refused)...)
	}
	return found
}

// servesLocally reports whether a port seems to be on loopback by design: it has clients here, or is a database's.
func (f *Facts) servesLocally(port int) bool {
	sockets, _ := f.Sockets()
	return slices.Contains([]int{25, 53, 631, 3306, 5432, 6379, 11211, 27017}, port) ||
		slices.ContainsFunc(sockets, func(s linux.Socket) bool { return s.State == linux.Established && int(s.Local.Port()) == port }) ||
		slices.ContainsFunc(f.mentions(linux.UpstreamMention), func(m linux.Mention) bool { return m.Port == port })
}

func noListeners(f *Facts) (found []Finding) {
	if _, known := f.Sockets(); !known {
		return nil
	}
	var ports []int
	if f.Port != 0 && !slices.ContainsFunc(f.listeners(), func(s linux.Socket) bool { return int(s.Local.Port()) == f.Port }) {
		ports = append(ports, f.Port)
	}
	for _, a := range f.attempts() {
		if a.port != 0 && a.line.Errno == errRefused && a.lasting() && f.isHere(a.destination) {
			ports = append(ports, a.port)
		}
	}
	ports = append(ports, f.deadUpstreams()...)
	slices.Sort(ports)
	for _, port := range slices.Compact(ports) {
		if len(f.listenersOn(port)) == 0 {
			found = append(found, f.nobodyOn(port)...)
		}
	}
	return append(found, deadSockets(f)...)
}

// deadUpstreams lists the ports without a listener to which a running proxy passes requests.
func (f *Facts) deadUpstreams() (ports []int) {
	if _, known := f.Sockets(); !known {
		return nil
	}
	for _, m := range f.mentions(linux.UpstreamMention) {
		if len(f.listenersOn(m.Port)) == 0 && m.Setting != "server" && f.userOf(m.File) != nil { // one server of several may rest
			ports = append(ports, m.Port)
		}
	}
	return ports
}

func (f *Facts) nobodyOn(port int) []Finding {
	n := &Finding{Severity: Warning, Culprit: strconv.Itoa(port), about: portSubject(port), because: []subject{portSubject(port)}}
	n.Title = fmt.Sprintf("nothing listens on port %d", port)
	n.Remedy = "start the service that should listen there, or point its clients at the right port"
	n.call("socket_list", "state", "listen")
	refused, proxyFile := f.attemptsOn(port), ""
	if len(refused) > 0 {
		n.Severity = Critical
		n.Title += fmt.Sprintf(", which %s %sneeds", refused[0].by.Name, likely(refused[0].inferred))
	}
	for _, m := range f.mentions(linux.UpstreamMention) {
		if p := f.userOf(m.File); m.Port == port && p != nil && proxyFile == "" {
			proxyFile, n.Title = m.File, fmt.Sprintf("nothing listens on port %d, the upstream of %s", port, owner(p))
			n.note("upstream", "%s", m)
			n.concerns = append(n.concerns, unitSubject(owner(p)))
			for _, front := range f.mentions(linux.PortMention) {
				if front.File == m.File {
					n.concerns = append(n.concerns, portSubject(front.Port))
				}
			}
		}
	}
	for _, a := range refused { // the ports on which its clients serve
		for _, front := range a.line.ports() {
			n.concerns = append(n.concerns, portSubject(front))
		}
	}
	if m, ok := f.portSetting(port, func(file string) bool { // its clients name it too
		return file != proxyFile && !slices.ContainsFunc(refused, func(a *attempt) bool { return slices.Contains(a.by.files(), file) })
	}); ok {
		n.note("setting", "%s", m)
		f.blameServer(n, m.File)
	}
	var others []string
	for _, s := range f.listeners() {
		if text := strconv.Itoa(int(s.Local.Port())); s.Protocol == "tcp" && !slices.Contains(others, text) {
			others = append(others, text)
		}
	}
	if len(others) > 0 {
		n.note("listening", "TCP ports %s", some(others, 12))
	}
	if f.translates(port) {
		return nil
	}
	return f.withVictims(n, refused)
}

// blameServer names the service that a file belongs to as the missing listener, if it does not run.
func (f *Facts) blameServer(n *Finding, file string) {
	if u, ok := f.unitOf(file); ok && u.Active != "active" {
		n.Title += fmt.Sprintf(": likely because %s is %s", u.Name, u.Active)
		n.Remedy = "find why " + u.Name + " is not running, and start it"
		n.because, n.concerns = append(n.because, unitSubject(u.Name)), append(n.concerns, unitSubject(u.Name))
		n.call("service_status", "unit", u.Name)
	}
}

// deadSockets finds the unix sockets that clients are refused at, or that are gone.
func deadSockets(f *Facts) (found []Finding) {
	for _, t := range f.troubles() {
		lines := slices.DeleteFunc(t.lately(errRefused, errMissing), func(l Line) bool { return !strings.Contains(strings.ToLower(l.Text), "connect") })
		if len(lines) == 0 || !(&attempt{by: t, line: lines[0], count: len(lines)}).lasting() {
			continue
		}
		paths := lines[0].paths("")
		i := slices.IndexFunc(paths, func(p string) bool {
			return containsAny(p, ".sock", ".s.PGSQL") || strings.Contains(lines[0].Text, "unix:"+p)
		})
		if i < 0 {
			continue
		}
		sockets, known := f.UnixSockets()
		if !known || slices.ContainsFunc(sockets, func(s linux.Socket) bool {
			return s.State == linux.Listen && strings.TrimPrefix(s.Path, "/var") == strings.TrimPrefix(paths[i], "/var")
		}) {
			continue
		}
		n := &Finding{Severity: Critical, Culprit: paths[i], about: pathSubject(paths[i]), because: []subject{pathSubject(paths[i])}}
		n.Title = fmt.Sprintf("nothing listens on %s, which %s needs", paths[i], t.Name)
		n.Remedy = "start the service that should listen there, or point its clients at the right socket"
		f.blameServer(n.call("socket_list", "protocol", "unix", "state", "listen"), paths[i])
		found = append(found, f.withVictims(n, []*attempt{{by: t, line: lines[0], destination: destination{name: paths[i]}}})...)
	}
	return found
}
