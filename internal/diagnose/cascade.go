package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
)

// suspects lists what a unit's errors point to, likeliest first. One counts only if another rule has
// found it out of order.
func (f *Facts) suspects(t *Trouble) (all []subject) {
	if l, ok := t.said(errNoSpace); ok {
		if all = f.fullFor(t, l); len(all) == 0 {
			all = append(all, spaceSubject(f.spaceNamed(t, l).Path))
		}
	}
	if l, ok := t.said(errReadOnly, errIO, errMissing, errDenied); ok {
		paths := l.paths(t.workingDirectory())
		if len(paths) == 0 {
			paths = t.paths()
		}
		for _, name := range paths {
			all = append(all, f.mountsAbove(name)...)
		}
	}
	if _, ok := t.said(errNoMemory); ok {
		all = append(all, memorySubject)
	}
	if l, ok := t.said(errRefused, errTimedOut, errMissing); ok {
		for _, port := range f.calledPorts(t) {
			all = append(all, portSubject(port))
		}
		for _, socket := range l.paths("") {
			all = append(all, pathSubject(socket))
		}
		all = append(all, t.peers(l)...)
	}
	if t.Type() == "mount" {
		all = append(all, mountSubject(mountPoint(t.Name)))
	}
	// A unit that merely requires a sick one may well have failed for a reason of its own.
	_, calls := t.said(errRefused, errTimedOut, errMissing)
	for _, u := range f.units() {
		if slices.Contains(t.Requires, u.Name) && (calls || t.Result == "timeout" || u.Active != "active") {
			all = append(all, unitSubject(u.Name))
		}
	}
	return all
}

// mountsAbove lists the places where a mount that holds a path could be, the deepest first.
func (f *Facts) mountsAbove(name string) (all []subject) {
	holder, _ := f.mountOf(name)
	for _, dir := range slices.Backward(append(host.Ancestors(name), name)) {
		if linux.Within(dir, holder.Path) {
			all = append(all, mountSubject(dir))
		}
	}
	return all
}

// peers lists the units that one wants, which a failed connection that names no port may have been meant for.
func (t *Trouble) peers(l Line) (all []subject) {
	if l.Errno == errRefused && len(l.ports()) == 0 {
		for _, name := range t.Wants {
			all = append(all, unitSubject(name))
		}
	}
	return all
}

// calledPorts is the ports on this host to which a unit's connections failed.
func (f *Facts) calledPorts(t *Trouble) (ports []int) {
	for _, a := range f.attempts() {
		switch {
		case a.by.Name != t.Name || !f.isHere(a.destination):
		case a.port != 0:
			ports = append(ports, a.port)
		case a.line.Errno == errTimedOut:
			ports = append(ports, f.portsOf(t)...)
		}
	}
	return ports
}

// missed is what the caller or a unit looks for in vain: ports without a listener, and unix sockets.
type missed struct {
	ports   []int
	sockets []string
}

func (m missed) any() bool { return len(m.ports)+len(m.sockets) > 0 }

func (f *Facts) missed() missed {
	return f.memos.missed.get(f, func() (m missed) {
		if f.Port != 0 {
			m.ports = append(m.ports, f.Port)
		}
		for _, t := range f.troubles() {
			if _, ok := t.said(errRefused); ok {
				m.ports = append(m.ports, f.calledPorts(t)...)
			}
			if l, ok := t.said(errRefused, errMissing); ok && connects(l) {
				m.sockets = append(m.sockets, l.paths("")...)
			}
		}
		m.ports = append(m.ports, f.deadUpstreams()...)
		m.ports = slices.DeleteFunc(m.ports, func(port int) bool { return !f.past() && len(f.listenersOn(port)) > 0 })
		return m
	})
}

func connects(l Line) bool { return strings.Contains(strings.ToLower(l.Text), "connect") }

// servedBy lists what is missed that a unit would listen on if it ran.
func (f *Facts) servedBy(t *Trouble) (all []subject) {
	m := f.missed()
	if !m.any() || t.Plight == complaining {
		return nil
	}
	called := f.calledPorts(t)
	for _, port := range f.portsOf(t) {
		if slices.Contains(m.ports, port) && !slices.Contains(called, port) {
			all = append(all, portSubject(port))
		}
	}
	l, _ := t.said(errRefused, errMissing)
	for _, socket := range m.sockets {
		if !connects(l) && (namedAfter(socket, t.Name) || slices.Contains(t.paths(), socket)) {
			all = append(all, pathSubject(socket))
		}
	}
	return all
}

// loggedErrors is how a running program's errors read beside their cause. Alone they are log noise,
// unless the caller asks about that unit or that time.
func loggedErrors(f *Facts, t *Trouble) *Finding {
	if t.Plight != complaining {
		return nil
	}
	lines := t.telling(3)
	if len(lines) == 0 {
		return nil
	}
	n := f.explain(t, t.Name, "", lines...)
	n.Title = fmt.Sprintf(`%s logs "%s"`, t.Name, clip(t.gravest().Text, 160))
	n.note("count", "%s from %s to %s", measure.Count(len(t.Lines), "such line", "such lines"), f.clock(t.Lines[0].Time), f.clock(t.At))
	if n.because, n.at = f.suspects(t), t.Lines[0].Time; !f.past() && t.Name != f.Focus.Unit {
		n.role = onlyEffect
	}
	n.Remedy = "no cause was found on this host; its log may say more"
	if own := len(n.Evidence); t.Name == f.Focus.Unit && !f.past() {
		if f.noteWitnesses(n, t.Name, "", n.at); len(n.Evidence) > own {
			n.Remedy = "its own errors, and what was logged meanwhile, are the lead"
		}
	}
	if t.Load != "" {
		n.call("log_summary", "unit", t.Name)
	}
	return n
}
