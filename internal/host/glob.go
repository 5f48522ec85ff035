package host

import "strings"

// IsGlob reports whether a path is expanded.
func IsGlob(path string) bool { return strings.Contains(path, "*") }

// MatchGlob reports whether a glob would yield path. Only "*" is special; directly under /proc it
// matches just pids.
func MatchGlob(glob, path string) bool {
	if strings.HasPrefix(glob, "/proc/*") && !(len(path) > len("/proc/") && isDigit(path[len("/proc/")])) {
		return false
	}
	for {
		want, globRest, globGoesOn := strings.Cut(glob, "/")
		name, pathRest, pathGoesOn := strings.Cut(path, "/")
		if globGoesOn != pathGoesOn || !MatchName(want, name) {
			return false
		}
		if !globGoesOn {
			return true
		}
		glob, path = globRest, pathRest
	}
}

// MatchName is MatchGlob for one component.
func MatchName(glob, name string) bool {
	prefix, rest, isGlob := strings.Cut(glob, "*")
	if !isGlob {
		return glob == name
	}
	name, ok := strings.CutPrefix(name, prefix)
	if !ok || prefix == "" && (name == "" || name[0] == '.') {
		return false
	}
	for {
		part, more, goesOn := strings.Cut(rest, "*")
		if !goesOn {
			return strings.HasSuffix(name, part)
		}
		if _, name, ok = strings.Cut(name, part); !ok {
			return false
		}
		rest = more
	}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
