package diagnose

import (
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
)

func pathRules() []Rule {
	troubles := (*Facts).troubles
	return []Rule{
		{"unit.sandbox", "A unit is refused a path that the host allows, and one of its own protection settings covers it.", each(troubles, sandboxed)},
		{"port.privileged", "A unit that is not root is refused a port below 1024.", each(troubles, privilegedPort)},
		{"path.permission", "A unit logs that it is denied a path, and the owner and mode of one component refuse its user. Access control lists are not read.", each(troubles, wrongPermission)},
		{"lock.stale", "A unit fails on a lock, pid or socket file whose process is gone.", each(troubles, staleLock)},
		{"lock.held", "A unit fails on a lock or pid file that a living process holds.", each(troubles, heldLock)},
		{"path.missing", "A unit fails on a file that it names, and that does not exist.", each(troubles, missingPath)},
	}
}

// workingDirectory is the unit's own, or "".
func (t *Trouble) workingDirectory() string {
	if dir := strings.TrimLeft(t.Settings.WorkingDirectory, "!-"); strings.HasPrefix(dir, "/") {
		return dir
	}
	return ""
}

func sandboxed(f *Facts, t *Trouble) *Finding {
	l, ok := t.said(errReadOnly, errDenied, errMissing)
	if !ok {
		return nil
	}
	paths, inferred := l.paths(t.workingDirectory()), false
	if len(paths) == 0 && l.Errno == errReadOnly {
		paths, inferred = append(t.paths(), "/its path"), true
	}
	for _, name := range paths {
		mount, _ := f.mountOf(name)
		setting := f.protection(t, name, l.Errno)
		if setting == "" || l.Errno == errReadOnly && mount.ReadOnly() {
			continue
		}
		name = strings.Replace(name, "/its path", "a path", 1)
		n := f.explain(t, setting, "its own "+setting+" "+likely(inferred)+"keeps it from "+name, l)
		n.note("setting", "sandboxed%s", f.setIn(t.Unit, setting, "DynamicUser"))
		if n.Remedy = "relax " + setting + ", or move the file"; l.Errno == errReadOnly {
			n.Remedy = "add the directory to ReadWritePaths, or use StateDirectory or LogsDirectory"
		}
		n.breaks = append(n.breaks, pathSubject(name))
		return n
	}
	return nil
}

// protection names the setting that gives a unit this error for a path, as systemd.exec describes them.
func (f *Facts) protection(t *Trouble, name string, errno Errno) string {
	below := func(dirs ...string) bool {
		return slices.ContainsFunc(dirs, func(dir string) bool { return linux.Within(name, strings.TrimLeft(dir, "-+")) })
	}
	s, home := t.Settings, below("/home", "/root", "/run/user")
	hidden := errno == errDenied || errno == errMissing && !f.missing(name)
	switch {
	case hidden && below(s.InaccessiblePaths...):
		return "InaccessiblePaths"
	case home && (s.ProtectHome == "yes" || s.ProtectHome == "tmpfs") && (hidden || errno == errReadOnly),
		home && s.ProtectHome == "read-only" && errno == errReadOnly:
		return "ProtectHome"
	case hidden && errno == errMissing && below("/tmp", "/var/tmp") && containsAny(f.setIn(t.Unit, "PrivateTmp"), "=yes", "=true"):
		return "PrivateTmp"
	case errno != errReadOnly:
	case below(s.ReadOnlyPaths...):
		return "ReadOnlyPaths"
	case s.ProtectSystem == "strict" && !below(s.ReadWritePaths...), s.ProtectSystem == "full" && below("/etc"),
		s.ProtectSystem != "no" && s.ProtectSystem != "" && below("/usr", "/boot", "/efi"):
		return "ProtectSystem"
	}
	return ""
}

func missingPath(f *Facts, t *Trouble) *Finding {
	l, ok := t.said(errMissing)
	if !ok || t.Plight == complaining || l.fromManager() || connects(l) {
		return nil
	}
	for _, name := range l.paths(t.workingDirectory()) {
		steps := f.steps(name)
		if !f.missing(name) || len(steps) == 0 {
			continue
		}
		first := append(host.Ancestors(name), name)[min(len(steps), len(host.Ancestors(name)))]
		n := f.explain(t, first, name+" does not exist", l)
		if first != name {
			n.note("path", "the directory %s is missing", first)
		}
		n.Remedy = "create or restore it, or correct the path that " + t.Name + " is given"
		n.because, n.breaks = f.mountsAbove(name), append(n.breaks, pathSubject(name))
		f.noteChange(n, t)
		return n.callList(f, first)
	}
	return nil
}
