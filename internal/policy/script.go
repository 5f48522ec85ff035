package policy

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
)

// programs is what every script sees, whatever is granted. /usr/src and /usr/local/etc are not programs.
func programs() []string {
	return []string{
		"/usr/bin", "/usr/sbin", "/usr/lib*", "/usr/share", "/usr/local/bin", "/usr/local/sbin", "/usr/local/lib*", "/usr/local/share",
		"/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache",
	}
}

func isProgram(name string) bool {
	return slices.ContainsFunc(programs(), func(pattern string) bool { return covers(pattern, name) })
}

// isCode keeps a library whole, though a module of it be named credentials.py.
func isCode(name string) bool {
	return slices.Contains([]string{".py", ".pyc", ".so", ".pm"}, path.Ext(name))
}

// readable is the patterns below which these rules alone may show text.
func (p Paths) readable() []string {
	if p.Profile == config.Restricted {
		return p.Read
	}
	return append([]string{"/etc", "/var/log"}, p.Read...)
}

// ScriptTrees lists the folders, without globs, below which a script may find anything.
func (p Paths) ScriptTrees() []string {
	trees := append(host.ProgramTrees(), "/etc/alternatives", "/etc/ld.so.cache")
	for _, pattern := range p.readable() { // a caller's rules only take away
		if at := strings.IndexAny(pattern, `*?[\`); at >= 0 {
			pattern = path.Dir(pattern[:at+1])
		}
		trees = append(trees, pattern)
	}
	return trees
}

// ScriptSees decides whether a name exists for a script. Hidden is set if it lies where others do.
func (p Paths) ScriptSees(name string, kind fs.FileMode) (shown, hidden bool) {
	near := func(patterns []string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			return covers(pattern, name) || kind&(fs.ModeDir|fs.ModeSymlink) != 0 && leadsTo(name, pattern)
		})
	}
	program := near(programs())
	for rules := &p; rules != nil && !program; rules = rules.Caller {
		if !near(rules.readable()) {
			return false, false
		}
	}
	// The kernel's own files are never a part of the view, and a folder's name alone makes it no secret.
	shown = p.NotDenied(name) == nil && !linux.Within(name, "/sys") && (kind.IsDir() || program && isCode(name) || p.neverOpened(name) == "")
	return shown, !shown
}

// ScriptReads decides on a file that ScriptSees shows. Beside the programs, it is MayOpen.
func (p Paths) ScriptReads(file host.Resolved) (rule string, err error) {
	if isProgram(file.Path) && everyoneReads(file) {
		return "", nil
	}
	return p.MayOpen(file.Path, file)
}

// leadsTo reports whether something below a folder could match an absolute pattern.
func leadsTo(dir, pattern string) bool {
	rest := pattern[1:]
	for component := range strings.SplitSeq(dir[1:], "/") {
		var want string
		if want, rest, _ = strings.Cut(rest, "/"); want == "**" {
			return true
		} else if component != "" && !matches(want, component) {
			return false
		}
	}
	return true
}

// runsItself refuses, over plain SSH, the toolsets that need Auscult on the host.
func (t *Target) runsItself(toolset string) error {
	if t.Mode == config.ModeSSH && (toolset == "script" || toolset == "change") {
		return Refuse("plain ssh", "the %s toolset never runs over plain SSH; a person can give %s a gate with auscult harden", toolset, t.Name)
	}
	return nil
}
