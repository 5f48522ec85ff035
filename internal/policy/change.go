package policy

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/config"
)

// Changes is what may be proposed on a host.
type Changes struct {
	config.Change
	Write []string
}

func changesOf(c *config.Config) Changes {
	rules := Changes{c.Change, c.Paths.Write}
	rules.PerHour = cmp.Or(rules.PerHour, 30)
	return rules
}

// TooManyProposals refuses a flood, which would wear down the person who must read each one.
func TooManyProposals(perHour int) error {
	return Refuse("change.proposals_per_hour", "more than %d proposals an hour; wait, or the operator can raise [change] proposals_per_hour", perHour)
}

// IsOwn reports whether a unit, a package or a process is Auscult's.
func IsOwn(name string) bool { return strings.HasPrefix(name, "auscult") }

// MayChange decides on a unit, a package or, for a signal, the name of a process.
func (c Changes) MayChange(kind change.Kind, name string) error {
	key, patterns := "processes", c.Processes
	switch kind {
	case change.Unit:
		key, patterns = "units", c.Units
	case change.Package:
		key, patterns = "packages", c.Packages
		name, _, _ = strings.Cut(name, ":")
	}
	if IsOwn(name) {
		return Refuse("never: Auscult's own", "%s is Auscult's own, which no proposal may change", name)
	}
	if !slices.ContainsFunc(patterns, func(pattern string) bool {
		return matches(pattern, name) || kind == change.Unit && matches(pattern+".service", name)
	}) {
		return Refuse("change."+key, "%s is not among the %s that may be changed; the operator can add it to [change] %[2]s", name, key)
	}
	return nil
}

// ownPrograms, with the configuration and the state that are never opened, are all that Auscult consists of on a host.
var ownPrograms = [...]string{
	"/usr/local/libexec/auscult", "/etc/sudoers.d/auscult*", "/etc/ssh/sshd_config.d/*auscult*", "/**/systemd/system/auscult*",
	"/**/systemd/system.control/auscult*", "/**/bin/auscult", "/**/bin/auscult-server",
}

// MayWrite decides on a path that holds no link. Own adds files that are Auscult's here.
func (t *Target) MayWrite(name string, own ...string) error {
	covered := func(patterns ...string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool { return path.IsAbs(pattern) && covers(pattern, name) })
	}
	if err := t.Paths.MayList(name); err != nil {
		return err
	}
	kind := t.Paths.neverOpened(name)
	if covered(ownPrograms[:]...) || covered(own...) {
		kind = "Auscult's own files"
	} else if kind == "" && covered("/proc", "/sys") {
		kind = "a kernel file"
	}
	if kind != "" {
		return Refuse("never: "+kind, "%s is never written, whatever is granted: %s", name, kind)
	}
	if !covered(t.Changes.Write...) {
		return Refuse("paths.write", "%s is outside the writable paths; the operator can add it to [paths] write", name)
	}
	return nil
}

// MayPropose judges a request as far as that is possible without touching the host.
func (t *Target) MayPropose(r change.Request) error {
	switch {
	case t.Mode == config.ModeSSH:
		return Refuse("mode ssh", "nothing is changed over plain SSH; a person can put %s behind a gate: auscult harden %[1]s --apply --root", t.Name)
	case r.Kind == change.Write || r.Kind == change.Edit:
		return t.MayWrite(r.Target)
	case r.Kind == change.Script && !t.Changes.Scripts:
		return Refuse("change.scripts", "scripts may not be proposed; the operator can set [change] scripts = true")
	case r.Kind == change.Signal && len(t.Changes.Processes) == 0:
		return Refuse("change.processes", "no process may be signalled; the operator can add names to [change] processes")
	case r.Kind == change.Unit || r.Kind == change.Package:
		return t.Changes.MayChange(r.Kind, r.Target)
	}
	return nil
}
