package diagnose

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs/stamp"
)

func isConfigName(name string) bool {
	switch path.Ext(name) {
	case ".conf", ".cfg", ".cnf", ".ini", ".json", ".yaml", ".yml", ".toml", ".xml", ".properties", ".env", ".config":
		return true
	case ".log", ".pid", ".pem", ".crt", ".key", ".bak", ".orig", ".dpkg-old", ".dpkg-dist", ".rpmnew", ".rpmsave", ".service":
		return false
	}
	return strings.HasPrefix(name, "/etc/") && !strings.HasSuffix(name, "~")
}

// configFiles lists what likely configures a unit: the files that it names, then those in /etc that bear
// its name, the last changed first.
func (f *Facts) configFiles(t *Trouble) (files []host.Info) {
	names := t.paths()
	for _, file := range t.Settings.EnvironmentFiles {
		names = append(names, file.Path)
	}
	for _, name := range names {
		if !isConfigName(name) {
			continue
		}
		if info, _ := f.Stat(name); info.Path != "" && info.Err == nil && info.Mode.IsRegular() {
			files = append(files, info)
		}
	}
	var others []host.Info
	for _, name := range slices.Compact([]string{stem(t.Name), family(t.Name)}) {
		if name == "systemd" {
			continue
		}
		beside, _ := f.List("/etc/" + name + ".*")
		below, _ := f.Tree("/etc/" + name)
		others = slices.Concat(others, beside, below)
	}
	others = slices.DeleteFunc(others, func(info host.Info) bool { return !info.Mode.IsRegular() || !isConfigName(info.Path) })
	slices.SortStableFunc(others, func(a, b host.Info) int { return b.Modified.Compare(a.Modified) })
	return append(files, others...)
}

// lastChange is the configuration file that changed last in the day before a unit failed.
func (f *Facts) lastChange(t *Trouble) (last host.Info, found bool) {
	for _, file := range f.configFiles(t) {
		if age := t.At.Sub(file.Modified); age >= 0 && age < 24*time.Hour && file.Modified.After(last.Modified) {
			last, found = file, true
		}
	}
	return last, found
}

func (f *Facts) noteChange(n *Finding, t *Trouble) {
	if file, ok := f.lastChange(t); ok {
		n.note("changed", "%s at %s, %s before the failure", file.Path, f.clock(file.Modified), span(t.At.Sub(file.Modified)))
	}
}

// noteRelease names what was deployed in the day before a unit failed: a link on the way to its own
// programs that was switched, or else one of them that was written.
func (f *Facts) noteRelease(n *Finding, t *Trouble) {
	var programs, links []string
	for _, c := range t.Settings.Commands {
		programs = append(append(programs, c.Path), pathsIn(c.Line, "")...)
	}
	programs = slices.DeleteFunc(programs, func(name string) bool {
		return !hasAnyPrefix(name, "/opt/", "/srv/", "/home/", "/usr/local/", "/var/www/")
	})
	for _, name := range append(programs, t.workingDirectory()) {
		// Stat knows only the paths that are safe to touch.
		if _, safe := f.Stat(name); safe {
			links = append(append(links, host.Ancestors(name)...), name)
		}
	}
	var last host.Info
	for _, name := range links {
		found, _ := f.List(name)
		for _, info := range found {
			age := t.At.Sub(info.Modified)
			deployed := info.Target != "" || last.Target == "" && info.Mode.IsRegular() && !isLiveLog(name) && !isConfigName(name)
			if deployed && age >= 0 && age < 24*time.Hour && (last.Path == "" || info.Target != "") {
				last = info
			}
		}
	}
	if what := last.Path + " was written"; last.Path != "" {
		if last.Target != "" {
			what = last.Path + " was pointed to " + last.Target
		}
		n.note("deployed", "%s at %s, %s before the failure", what, f.clock(last.Modified), span(t.At.Sub(last.Modified)))
	}
}

// rejects reports whether a line sounds like a complaint about configuration.
func rejects(l Line) bool {
	const exitConfig = "status=78/" // EX_CONFIG of sysexits.h
	text := strings.ToLower(l.Text)
	if l.fromManager() {
		return strings.Contains(l.Text, exitConfig)
	}
	return l.Errno == noErrno && !l.Continues && (containsAny(text, "syntax", "pars", "directive", "unexpected", "unrecognized", "unrecognised", "malformed",
		"decodeerror", "yaml", "toml", "invalid", "bad ", "unknown", "unsupported option", "not a valid", "must be", "numberformat") ||
		containsAny(text, "config", "setting", "option", "parameter") && (l.Level >= stamp.Warning || containsAny(text, "missing", "required", "wrong")))
}

func badConfig(f *Facts, t *Trouble) *Finding {
	if t.Plight == complaining || t.Result == "timeout" || t.Exit.Code > linux.Exited {
		return nil
	}
	lines := slices.DeleteFunc(t.lastWords(), func(l Line) bool { return !rejects(l) })
	if _, other := t.said(errNoSpace, errReadOnly, errRefused, errLookup, errUnreachable, errNoMemory, errTimedOut); other || len(lines) == 0 {
		return nil
	}
	var file host.Info
	number := 0
	for _, l := range lines {
		for _, name := range l.paths(t.workingDirectory()) {
			info, ok := f.Stat(name)
			if at := lineNumber(l.Text, name); ok && isConfigName(name) && info.Err == nil && info.Mode.IsRegular() && (file.Path == "" || number == 0 && at > 0) {
				file, number = info, at
			}
		}
	}
	inferred := file.Path == ""
	if inferred {
		var ok bool
		if file, ok = f.lastChange(t); !ok {
			return nil
		}
		for _, l := range lines {
			number = cmp.Or(number, lineNumber(l.Text, file.Path))
		}
	}
	n := f.explain(t, file.Path, "it "+likely(inferred)+"rejects its configuration in "+file.Path, t.telling(3)...)
	text, _ := f.Text(file.Path)
	if number > 0 && number <= len(text) {
		n.Evidence = append(n.Evidence, Evidence{fmt.Sprint("line ", number), clip(strings.TrimSpace(text[number-1]), 200), file.Path})
	}
	f.noteChange(n, t)
	n.Remedy, n.breaks = "correct or revert the file, then restart "+t.Name, append(n.breaks, pathSubject(file.Path))
	if len(text) > 0 {
		n.call("file_read", "path", file.Path, "from_line", strconv.Itoa(max(number-5, 1)))
	}
	return n
}

// lineNumber reads "FILE:12" or "line 12", or gives 0.
func lineNumber(text, file string) int {
	for _, mark := range []string{file + ":", "line ", "Line ", "line: "} {
		if _, rest, ok := strings.Cut(text, mark); ok {
			if n, err := strconv.Atoi(rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]); err == nil {
				return n
			}
		}
	}
	return 0
}
