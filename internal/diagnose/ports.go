package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
)

func portRules() []Rule {
	return []Rule{
		{"port.in_use", "A unit logs that its address is already in use; the listener that holds the port is named.", each((*Facts).troubles, portTaken)},
	}
}

func portTaken(f *Facts, t *Trouble) *Finding {
	line, said := t.said(errAddressInUse)
	if !said && (t.Plight != failed && t.Plight != looping || t.ServiceType == "oneshot" || t.Exit.Code != linux.Exited || len(t.telling(1)) > 0) {
		return nil
	}
	// A program need not say which port it wanted, and its log may be out of our reach.
	taken, inferred := f.takenFrom(t, line.ports()), false
	if len(taken) == 0 && len(line.ports()) == 0 {
		taken, inferred = f.takenFrom(t, f.portsOf(t)), true
	}
	if len(taken) == 0 {
		if !said || t.Plight == complaining {
			return nil
		}
		n := f.explain(t, t.Name, "its address was already in use", line)
		if n.note("holder", "no listener is known to hold it now"); len(line.ports()) == 0 {
			n.note("newest", "its port is not known; the listeners that started last are %s", some(f.newestListeners(), 3))
		}
		n.Remedy = "if the holder has gone, restarting " + t.Name + " is enough"
		return n.call("socket_list", "state", "listen")
	}
	s := taken[0]
	port, holder := int(s.Local.Port()), fmt.Sprintf("a process of uid %d", s.UID)
	var p *linux.Process
	if s.PID != 0 {
		p = f.process(s.PID)
		holder = who(p)
	}
	n := f.explain(t, strconv.Itoa(port), fmt.Sprintf("port %d is %staken by %s", port, likely(inferred), holder))
	if said {
		n.quote(line)
	}
	n.note("holder", "%s listens on %s %s", holder, s.Protocol, s.Local)
	if p != nil {
		n.command(p).callProcess(p.PID)
	}
	n.breaks = append(n.breaks, portSubject(port))
	n.Remedy = "stop the holder or give one of the two another port, then restart " + t.Name
	return n.call("socket_list", "port", strconv.Itoa(port))
}

func (f *Facts) newestListeners() (names []string) {
	listeners := slices.DeleteFunc(slices.Clone(f.listeners()), func(s linux.Socket) bool { return f.running(s.PID) == nil })
	slices.SortStableFunc(listeners, func(a, b linux.Socket) int {
		return cmp.Compare(f.running(b.PID).StartTick, f.running(a.PID).StartTick)
	})
	for _, s := range listeners {
		names = append(names, fmt.Sprintf("%s on port %d", who(f.process(s.PID)), s.Local.Port()))
	}
	return slices.Compact(names)
}

// takenFrom lists the listeners on these ports that are not the unit's own.
func (f *Facts) takenFrom(t *Trouble, ports []int) (taken []linux.Socket) {
	for _, port := range ports {
		for _, s := range f.listeners() {
			if int(s.Local.Port()) == port && (s.PID == 0 || owner(f.process(s.PID)) != t.Name) {
				taken = append(taken, s)
			}
		}
	}
	return taken
}

// portsOf guesses the ports that a unit uses, likeliest first: from its log, its commands and settings,
// the files that those name, and its name.
func (f *Facts) portsOf(t *Trouble) (ports []int) {
	for _, l := range slices.Backward(t.Lines) {
		if l.Errno != errRefused && !l.fromManager() {
			ports = append(ports, l.ports()...)
		}
	}
	texts, files := slices.Clone(t.Settings.Listen), []string(nil)
	for _, c := range t.Settings.Commands {
		texts, files = append(texts, c.Line), append(files, pathsIn(c.Line, t.workingDirectory())...)
	}
	for _, text := range texts {
		for _, n := range linux.PortNumbers(text) {
			if n >= 80 {
				ports = append(ports, n)
			}
		}
	}
	// The values of Environment reach us redacted, so the unit's own files are probed too.
	files = slices.Concat(t.DropIns, pathsIn(t.File, ""), files)
	files = slices.DeleteFunc(files, func(file string) bool {
		return containsAny(file, "/usr/bin/", "/sbin/") || strings.HasPrefix(file, "/bin/")
	})
	for _, file := range f.configFiles(t) {
		files = append(files, file.Path)
	}
	const mostFiles = 12
	for _, file := range files[:min(len(files), mostFiles)] {
		probed, _ := f.Probe(host.Probe{Kind: host.ProbePorts, Path: file})
		ports = append(ports, probed.Ports...)
	}
	return append(ports, usualPorts(family(t.Name))...)
}

// usualPorts are the defaults of servers whose configuration seldom states them.
func usualPorts(server string) []int {
	return map[string][]int{
		"ssh": {22}, "sshd": {22}, "nginx": {80, 443}, "apache2": {80, 443}, "httpd": {80, 443}, "postgresql": {5432}, "mysql": {3306},
		"mysqld": {3306}, "mariadb": {3306}, "redis": {6379}, "valkey": {6379}, "memcached": {11211}, "mongod": {27017},
		"rabbitmq": {5672}, "elasticsearch": {9200}, "postfix": {25},
	}[server]
}
