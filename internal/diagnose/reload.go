package diagnose

import (
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
)

// loading is when a server last read its files.
type loading struct {
	program, service string
	at               time.Time
}

// loadings knows the servers that read their files only at a reload, for which they start new workers.
// One in a container has other files, and is no service's main process.
func (f *Facts) loadings() (all []loading) {
	for _, program := range []string{"nginx", "apache2", "httpd", "haproxy"} {
		newest := loading{program: program}
		for _, u := range f.units() {
			if main := f.running(u.MainPID); main == nil || main.Name != program {
				continue
			}
			for _, p := range f.processes() {
				if p.Name == program && (p.PID == u.MainPID || p.Parent == u.MainPID) && p.Started.After(newest.at) {
					newest.service, newest.at = u.Name, p.Started
				}
			}
		}
		if newest.service != "" {
			all = append(all, newest)
		}
	}
	return all
}

// unreloaded warns only of a certificate that was issued after the server loaded its files. Of any other file
// it is known that it was written, and not that its content changed.
func unreloaded(f *Facts, l loading) *Finding {
	const slack = 2 * time.Second // both times are coarse
	since := func(t time.Time) bool { return t.Sub(l.at) > slack && !t.After(f.Now) }
	var written []host.Info
	for _, m := range f.mentions(linux.CertificateMention) {
		if topOf(m.File) != l.program {
			continue
		}
		info, _ := f.Stat(m.Path)
		probed, _ := f.Probe(host.Probe{Kind: host.ProbeCertificates, Path: m.Path})
		if !since(info.Modified) {
			continue
		}
		if len(probed.Certificates) > 0 && since(probed.Certificates[0].NotBefore) {
			n := f.notLoaded(l, m.Path).note("issued", "%s", f.clock(probed.Certificates[0].NotBefore)).note("setting", "%s", m)
			n.Title = fmt.Sprintf("%s has not been reloaded since %s was renewed: it likely still uses the old one", l.service, m.Path)
			n.Severity, n.Remedy = Warning, n.Remedy+", and have each renewal do so"
			return n
		}
		written = append(written, host.Info{Path: m.Path, Modified: info.Modified})
	}
	c, _ := f.Configuration()
	for _, file := range c.Files {
		inForce := func() bool {
			return path.Base(path.Dir(file.Path)) == "conf.d" && path.Ext(file.Path) == ".conf" ||
				slices.ContainsFunc(c.Mentions, func(m linux.Mention) bool { return m.File == file.Path })
		}
		if topOf(file.Path) == l.program && since(file.Modified) && inForce() {
			written = append(written, file)
		}
	}
	if len(written) == 0 {
		return nil
	}
	n := f.notLoaded(l, written[0].Path).note("written", "%s", f.clock(written[0].Modified))
	n.Title = fmt.Sprintf("%s has not been reloaded since %s was written: any change in it is likely not in force", l.service, n.Culprit)
	return n
}

func (f *Facts) notLoaded(l loading, file string) *Finding {
	n := &Finding{Severity: Info, Culprit: file, Remedy: "systemctl reload " + l.service, concerns: []subject{unitSubject(l.service), pathSubject(file)}}
	for _, m := range f.mentions(linux.PortMention) {
		if topOf(m.File) == l.program {
			n.concerns = append(n.concerns, portSubject(m.Port))
		}
	}
	return n.note("loaded", "its newest process started at %s", f.clock(l.at)).call("file_list", "path", path.Dir(file))
}
