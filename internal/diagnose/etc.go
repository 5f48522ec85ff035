package diagnose

import (
	"path"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/tool"
)

// mentions lists what the settings under /etc name.
func (f *Facts) mentions(kind linux.MentionKind) (found []linux.Mention) {
	c, _ := f.Configuration()
	for _, m := range c.Mentions {
		if m.Kind == kind {
			found = append(found, m)
		}
	}
	return found
}

// portSetting finds where a port is configured, among the files that pass a test.
func (f *Facts) portSetting(port int, test func(file string) bool) (linux.Mention, bool) {
	for _, m := range f.mentions(linux.PortMention) {
		if m.Port == port && test(m.File) {
			return m, true
		}
	}
	return linux.Mention{}, false
}

// topOf is the part of a path that bears its program's name: nginx of /etc/nginx/nginx.conf or of /run/nginx.pid.
func topOf(file string) string {
	_, below, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(file, "/var"), "/"), "/")
	top, _, _ := strings.Cut(below, "/")
	return strings.TrimSuffix(top, path.Ext(top))
}

// unitOf finds the service that a file defines or is named after, a running one first.
func (f *Facts) unitOf(file string) (found linux.UnitSummary, ok bool) {
	if name := strings.TrimSuffix(path.Base(path.Dir(file)), ".d"); strings.HasPrefix(file, "/etc/systemd/system/") {
		if path.Ext(file) != ".conf" {
			name = path.Base(file)
		}
		return f.loadedUnit(name)
	}
	// A service that is stopped and not enabled is not listed, so its likely name is asked for.
	top := topOf(file)
	units, _ := f.UnitList()
	for _, u := range units {
		if u.Type() == "service" && u.Load == "loaded" && u.Sub != "exited" && namedAfter("/"+top, u.Name) && (!ok || u.Active == "active") {
			found, ok = u, true
		}
	}
	if ok {
		return found, true
	}
	if found, ok = f.loadedUnit(top + ".service"); !ok {
		return f.loadedUnit(top + "-server.service")
	}
	return found, true
}

// loadedUnit asks about a name that the host's text suggested, and so need not be a unit's.
func (f *Facts) loadedUnit(name string) (linux.UnitSummary, bool) {
	if new(tool.Unit).UnmarshalText([]byte(name)) != nil || strings.Contains(name, "@.") {
		return linux.UnitSummary{}, false
	}
	u, known := f.Unit(name)
	return u.UnitSummary, known && u.Load == "loaded"
}

// userOf finds the running program that a file under /etc configures, or is nil.
func (f *Facts) userOf(file string) *linux.Process {
	top := topOf(file)
	for _, u := range f.units() {
		if u.MainPID != 0 && (u.File == file || slices.Contains(u.DropIns, file) || top != "systemd" && namedAfter("/"+top, u.Name)) {
			return f.process(u.MainPID)
		}
	}
	for _, p := range f.processes() {
		if top != "systemd" && p.Name == top {
			return f.process(p.PID)
		}
	}
	for _, p := range f.servers() {
		if strings.Contains(p.Command, file) {
			return p
		}
	}
	return nil
}

// servers lists the processes that listen on TCP.
func (f *Facts) servers() (all []*linux.Process) {
	const most = 100
	for _, s := range f.listeners() {
		if s.PID > 1 && s.Protocol == "tcp" && len(all) < most && !slices.ContainsFunc(all, func(p *linux.Process) bool { return p.PID == s.PID }) {
			all = append(all, f.process(s.PID))
		}
	}
	return all
}
