package diagnose

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/linux"
)

func denialRules() []Rule {
	return []Rule{
		{"security.denied", "SELinux or AppArmor, enforcing, has just denied a program something. " +
			"It explains a unit that then failed or complains; alone it is a warning if it concerns a file or a port, and else info.", securityDenials},
	}
}

// denied is one kind of denial, with the last line that reports it.
type denied struct {
	linux.Denial
	line Line
}

// denials reads the audit records, which go to auditd's log if that runs and else to the kernel's.
func (f *Facts) denials() (all []*denied) {
	const auditLog, most = "/var/log/audit/audit.log", 8
	lines := slices.Concat(f.kernelLines(), f.recentLines())
	since, _ := f.period(time.Hour)
	for _, file := range f.logFiles() {
		if file.Path == auditLog && !file.Modified.Before(since) {
			tail, _ := f.Tail(auditLog)
			lines = append(lines, tail...)
		}
	}
	seen := map[string]bool{}
	for _, l := range slices.Backward(lines) {
		d, ok := linux.ParseDenial(l.Text)
		if l.Time = cmp.Or(d.Time, l.Time); !ok || l.Time.Before(since) || seen[l.Text] {
			continue
		}
		seen[l.Text] = true
		if len(all) < most && !slices.ContainsFunc(all, func(o *denied) bool { return o.Program == d.Program && o.Subject == d.Subject }) {
			all = append(all, &denied{d, l})
		}
	}
	return all
}

func securityDenials(f *Facts) (found []Finding) {
	for _, d := range f.denials() {
		n := &Finding{Severity: Info, Culprit: d.Subject, about: subject("denial " + d.Subject + " " + d.Program), at: d.line.Time}
		n.Title = fmt.Sprintf("%s denies %s %s on %s", d.Module, d.Program, d.Access, d.Object)
		if d.Module == linux.AppArmor {
			n.note("profile", "%s", d.Subject).Remedy = "if the access is right, allow it in the profile " + d.Subject + " and reload that"
		} else {
			n.note("labels", "%s may not do that to %s", d.Subject, d.Label)
			n.Remedy = "if the access is right, mend the label (restorecon, semanage) or the boolean that audit2why names"
		}
		if n.quote(d.line); d.line.Source == "journal" {
			n.call("log_search", "match", "denied", "since", "1h")
		} else {
			n.call("log_search", "path", d.line.Source, "match", "denied")
		}
		var effects []Finding
		for _, t := range f.troubles() {
			if d.strikes(t) {
				l, said := t.said(errDenied)
				if !said {
					l = d.line
				}
				effects = append(effects, f.victim(n, t, l, fmt.Sprintf("%s %sdenied it %s", d.Module, likely(!said), d.Object)))
			}
		}
		if len(effects) == 0 && f.Now.Sub(d.line.Time) > recently && !f.past() {
			continue
		}
		// Snaps and desktop programs try much that they do not need.
		if d.Tangible && !strings.HasPrefix(d.Subject, "snap") && !linux.Within(d.Object, "/proc") && !linux.Within(d.Object, "/sys") {
			n.Severity = Warning
		}
		found = append(append(found, *n), effects...)
	}
	return found
}

// strikes reports whether a denial is what a unit in trouble ran into.
func (d *denied) strikes(t *Trouble) bool {
	l, said := t.said(errDenied)
	if t.At.Sub(d.line.Time).Abs() > 2*time.Minute || !said && t.Plight == complaining {
		return false
	}
	same := d.PID != 0 && (d.PID == t.LastPID || d.PID == t.MainPID || d.PID == l.PID) || d.Program == family(t.Name) || d.Program == l.Program
	return same && (said || d.Tangible) || said && d.Tangible && strings.Contains(l.Text, path.Base(d.Object))
}
