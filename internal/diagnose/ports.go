package diagnose

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/auscult/auscult/internal/linux"
)

func portRules() []Rule {
	return []Rule{
		{"port.in_use", "A unit logs that its address is already in use; the listener that holds the port is named.", each((*Facts).troubles, portTaken)},
	}
}

func portTaken(f *Facts, t *Trouble) *Finding {
	line, said := t.said(errAddressInUse)
	if !said && (t.Plight == complaining || len(t.telling(1)) > 0) {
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
		n.note("holder", "no listener is known to hold it now")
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

// portsOf guesses the ports that a unit uses, likeliest first, from its log and its commands.
func (f *Facts) portsOf(t *Trouble) (ports []int) {
	for _, l := range slices.Backward(t.Lines) {
		if l.Errno != errRefused {
			ports = append(ports, l.ports()...)
		}
	}
	texts := slices.Clone(t.Settings.Listen)
	for _, c := range t.Settings.Commands {
		texts = append(texts, c.Line)
	}
	for _, text := range texts {
		for _, n := range linux.PortNumbers(text) {
			if n >= 80 {
				ports = append(ports, n)
			}
		}
	}
	return ports
}
