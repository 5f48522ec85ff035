package diagnose

import (
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/auscult/auscult/internal/linux"
)

// unreloadedServers knows the servers that read their files only at a reload, for which they start new workers.
func unreloadedServers(f *Facts) (found []Finding) {
	for _, name := range []string{"nginx", "apache2", "httpd", "haproxy"} {
		var newest *linux.Process
		for _, p := range f.processes() {
			if p.Name == name && !p.Started.IsZero() && (newest == nil || p.StartTick > newest.StartTick) {
				newest = p
			}
		}
		if newest == nil {
			continue
		}
		if n := f.unreloaded(name, newest); n != nil {
			found = append(found, *n)
		}
	}
	return found
}

func (f *Facts) unreloaded(name string, newest *linux.Process) *Finding {
	const slack = 2 * time.Second // both times are coarse
	stale := func(file string, modified time.Time, severity Severity) *Finding {
		if modified.Sub(newest.Started) <= slack || modified.After(f.Now) {
			return nil
		}
		service := serviceOf(f.process(newest.PID))
		if service == "" { // one in a container has other files
			return nil
		}
		n := &Finding{Severity: severity, Culprit: file, concerns: []subject{unitSubject(service), pathSubject(file)}}
		n.Title = fmt.Sprintf("%s has not been reloaded since %s changed: it likely still uses the old one", service, file)
		n.note("changed", "%s", f.clock(modified)).note("loaded", "its newest process started at %s", f.clock(newest.Started))
		n.Remedy = "systemctl reload " + service
		for _, m := range f.mentions(linux.PortMention) {
			if topOf(m.File) == name {
				n.concerns = append(n.concerns, portSubject(m.Port))
			}
		}
		return n.call("file_list", "path", path.Dir(file))
	}
	c, _ := f.Configuration()
	for _, m := range f.mentions(linux.CertificateMention) {
		if topOf(m.File) != name {
			continue
		}
		info, _ := f.Stat(m.Path)
		if n := stale(m.Path, info.Modified, Warning); n != nil {
			n.Remedy += ", and have each renewal do so"
			return n.note("setting", "%s", m)
		}
	}
	for _, file := range c.Files {
		inForce := func() bool {
			return path.Base(path.Dir(file.Path)) == "conf.d" && path.Ext(file.Path) == ".conf" ||
				slices.ContainsFunc(c.Mentions, func(m linux.Mention) bool { return m.File == file.Path })
		}
		if topOf(file.Path) == name && inForce() {
			if n := stale(file.Path, file.Modified, Info); n != nil {
				return n
			}
		}
	}
	return nil
}
