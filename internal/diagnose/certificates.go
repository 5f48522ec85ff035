package diagnose

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
)

func certificateRules() []Rule {
	return []Rule{
		{"cert.expired", "A certificate that the settings under /etc or a server's command line name has expired, or is not valid yet. " +
			"It is info if its program does not run.", func(f *Facts) []Finding { return badCertificates(f, true) }},
		{"cert.expiring", "Such a certificate expires within `certificate_days`.", func(f *Facts) []Finding { return badCertificates(f, false) }},
		{"server.not_reloaded", "A certificate of nginx, Apache or HAProxy was issued after the server last loaded its files. " +
			"A certificate or a file of settings that was only written since is info.", each((*Facts).loadings, unreloaded)},
	}
}

// certificateUse is a certificate, and the settings or the command line that name it.
type certificateUse struct {
	path     string
	mentions []linux.Mention
	server   *linux.Process
}

func (f *Facts) certificateUses() (all []*certificateUse) {
	const most = 100
	use := func(name string) *certificateUse {
		if i := slices.IndexFunc(all, func(u *certificateUse) bool { return u.path == name }); i >= 0 {
			return all[i]
		}
		all = append(all, &certificateUse{path: name})
		return all[len(all)-1]
	}
	if f.Path != "" && isCertificateName(f.Path) {
		use(f.Path)
	}
	for _, m := range f.mentions(linux.CertificateMention) {
		u := use(m.Path)
		u.mentions = append(u.mentions, m)
	}
	for _, p := range f.servers() {
		for _, name := range linux.CertificatePaths(p.Command) {
			use(name).server = p
		}
	}
	// A program may have the path built in. Such files are read only on a lead.
	if len(f.expiryLines()) > 0 || f.Port != 0 || f.Focus.Unit != "" {
		c, _ := f.Configuration()
		for _, file := range c.Files {
			if isCertificateName(file.Path) && !containsAny(file.Path, "/ca-", "/ca.", "/archive/", "/trust", "key") {
				use(file.Path)
			}
		}
	}
	return all[:min(len(all), most)]
}

func isCertificateName(name string) bool {
	return slices.Contains([]string{".crt", ".pem", ".cer", ".cert"}, path.Ext(name))
}

// expiryLines lists the recent complaints of an expired certificate.
func (f *Facts) expiryLines() (found []Line) {
	for _, l := range f.recentLines() {
		if containsAny(l.Text, "certificate has expired", "certificate expired", "CERT_HAS_EXPIRED", "CertificateExpired", "certificate is not yet valid") {
			found = append(found, l)
		}
	}
	return found
}

func badCertificates(f *Facts, expired bool) (found []Finding) {
	const longestChain = 5 // more is a list of authorities
	soon := f.Now.Add(time.Duration(min(f.Thresholds.CertificateDays, 36500) * 24 * float64(time.Hour)))
	for _, use := range f.certificateUses() {
		probed, _ := f.Probe(host.Probe{Kind: host.ProbeCertificates, Path: use.path})
		if len(probed.Certificates) == 0 || len(probed.Certificates) > longestChain {
			continue
		}
		c := probed.Certificates[0]
		early := c.NotBefore.After(f.Now.Add(time.Minute))
		if invalid := early || c.NotAfter.Before(f.Now); invalid == expired && (invalid || c.NotAfter.Before(soon)) {
			found = append(found, f.badCertificate(use, c, expired, early)...)
		}
	}
	return found
}

func (f *Facts) badCertificate(use *certificateUse, c linux.Certificate, invalid, early bool) []Finding {
	n := &Finding{Severity: Warning, Culprit: use.path, about: pathSubject(use.path), Remedy: "renew it and reload what uses it; if renewal is automatic, find why that failed"}
	state := fmt.Sprintf("expires in %s", span(c.NotAfter.Sub(f.Now)))
	if early {
		state, n.because, n.Remedy = "is not valid yet", []subject{clockSubject}, "check this host's clock, or issue the certificate again"
	} else if invalid {
		state = fmt.Sprintf("expired %s ago", span(f.Now.Sub(c.NotAfter)))
	}
	n.note("certificate", "%s, valid from %s until %s", cmp.Or(clip(c.Name, 80), "no name"), f.clock(c.NotBefore), f.clock(c.NotAfter))

	user, resting := use.server, len(use.mentions) == 0
	for _, m := range use.mentions[:min(len(use.mentions), 2)] {
		n.note("setting", "%s", m)
		if user = cmp.Or(user, f.userOf(m.File)); user == nil {
			u, ok := f.unitOf(m.File)
			resting = ok && u.Active == "inactive" && u.Type() == "service"
		}
	}
	var complaints []Line
	if invalid {
		complaints = f.expiryLines()
	}
	n.Title = fmt.Sprintf("the certificate %s %s", use.path, state)
	switch {
	case user != nil:
		if n.Title += "; " + who(user) + " uses it"; invalid {
			n.Severity = Critical
		}
		if use.server != nil {
			n.command(user)
		}
		n.concerns = append(n.concerns, unitSubject(owner(user)))
		for _, s := range f.listeners() {
			if s.PID == user.PID {
				n.concerns = append(n.concerns, portSubject(int(s.Local.Port())))
			}
		}
	case len(complaints) > 0:
		n.Title += ", and is likely in use"
	case resting && use.path != f.Path:
		n.Severity, n.Title = Info, n.Title+"; nothing that runs is seen to use it"
	}
	n.quote(last(complaints, 1)...).call("file_list", "path", path.Dir(use.path))
	var effects []Finding
	for _, t := range f.troubles() {
		if i := slices.IndexFunc(t.Lines, func(l Line) bool {
			return invalid && n.Severity != Info && strings.Contains(strings.ToLower(l.Text), "cert") && containsAny(strings.ToLower(l.Text), "expired", "not yet valid")
		}); i >= 0 {
			effects = append(effects, f.victim(n, t, t.Lines[i], "it refuses a certificate, likely this one"))
		}
	}
	return append([]Finding{*n}, effects...)
}
