package policy

import (
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/host"
)

// Paths is the path rules of one host. Every path given to it is clean and absolute.
type Paths struct {
	Profile    config.Profile
	Read, Deny []string
	own        []string
	// Caller is further rules, which must allow a path too: on a gate its client's, and on a server a role's.
	// A server's call through a gate has both, one behind the other.
	Caller *Paths

	// ofRole marks a role's rules, and role names it where that is known.
	ofRole bool
	role   string
	// deniers names the role behind a pattern of Deny.
	deniers map[string]role
}

// only is the rules of a role that lists paths: no other text is shown.
func only(paths []string) *Paths {
	return &Paths{Profile: config.Restricted, Read: paths, ofRole: true}
}

// Only gives the paths to which a role limits the caller, or nil if none does.
func (p Paths) Only() *[]string {
	if p.Caller == nil || !p.Caller.ofRole {
		return nil
	}
	return new(append([]string{}, p.Caller.Read...))
}

// OnGate reports whether these are a gate's rules, narrowed by its client's.
func (p Paths) OnGate() bool { return p.Caller != nil && !p.Caller.ofRole }

func (p Paths) deniedBy(r role) Paths {
	deniers := map[string]role{}
	maps.Copy(deniers, p.deniers)
	for _, pattern := range r.Paths {
		deniers[pattern] = r
	}
	p.Deny, p.deniers = slices.Concat(p.Deny, r.Paths), deniers
	return p
}

func (p Paths) roleRule() string { return strings.TrimSpace("role " + p.role) }

// Narrowed adds the rules of a gate's client. They can only take away.
func (p Paths) Narrowed(profile config.Profile, read, deny []string, role *[]string) Paths {
	p.Deny, p.Caller = slices.Concat(p.Deny, deny), &Paths{Profile: profile, Read: read}
	if role != nil {
		p.Caller.Caller = only(*role)
	}
	return p
}

// CheckScope refuses rules from a gate's client that are malformed, or too many to check quickly.
func CheckScope(profile config.Profile, read, deny []string, role *[]string) error {
	const most = 1024
	if role != nil {
		read = slices.Concat(read, *role)
	}
	if profile == "" || len(read)+len(deny) > most {
		return errors.New("it needs a profile, and at most 1024 paths")
	}
	for _, pattern := range slices.Concat(read, deny) {
		if _, err := path.Match(pattern, ""); err != nil || pattern == "" || len(pattern) > 4096 || strings.Count(pattern, "**") > 2 {
			return errors.New("a path is not a valid pattern")
		}
	}
	return profile.Check()
}

// also passes a decision on to the client's rules, if there are any.
func (p Paths) also(decide func(Paths) error) error {
	if p.Caller == nil {
		return nil
	}
	return decide(*p.Caller)
}

// MayShowText refuses logs, command lines and settings under the restricted profile.
func (p Paths) MayShowText() error {
	if p.ofRole {
		return Refuse(p.roleRule(), "this caller's role shows text from its paths alone: no journal, settings or command lines")
	}
	if p.Profile == config.Restricted {
		return Refuse("profile restricted", "the restricted profile shows no logs, settings or command lines; the standard profile does")
	}
	return p.also(Paths.MayShowText)
}

// NotDenied applies the operator's deny list, which also hides names and binds collectors.
func (p Paths) NotDenied(name string) error {
	if i := slices.IndexFunc(p.Deny, func(pattern string) bool { return covers(pattern, name) }); i >= 0 {
		if r, ok := p.deniers[p.Deny[i]]; ok {
			return Refuse(r.rule(), "the role %s denies this path", r.name)
		}
		return Refuse("deny "+p.Deny[i], "the operator's deny list covers this path")
	}
	return nil
}

// MayList decides on names, sizes and modes.
func (p Paths) MayList(name string) error {
	if err := p.NotDenied(name); err != nil {
		return err
	}
	if p.Profile == config.Restricted && p.Grant(name) == "" {
		return p.ungranted(name)
	}
	return p.also(func(caller Paths) error { return caller.MayList(name) })
}

// MayRead decides on content from the name alone. What it passes must still pass MayOpen.
func (p Paths) MayRead(name string) error {
	if err := p.NotDenied(name); err != nil {
		return err
	}
	if kind := p.neverOpened(name); kind != "" {
		return Refuse("never: "+kind, "%s is never shown, whatever is granted: %s", name, kind)
	}
	if p.Grant(name) == "" && (p.Profile == config.Restricted || !covers("/etc", name) && !isUnitFile(name) && !isKernelFile(name)) {
		return p.ungranted(name)
	}
	return p.also(func(caller Paths) error { return caller.MayRead(name) })
}

// MayOpen decides on the file that a name led to, and gives the rule that allows it.
func (p Paths) MayOpen(asked string, file host.Resolved) (rule string, err error) {
	if err := p.MayRead(asked); err != nil {
		return "", err
	}
	if err := p.NotDenied(file.Path); err != nil {
		return "", err
	}
	if kind := p.neverOpened(file.Path); kind != "" {
		return "", Refuse("never: "+kind, "%s leads to a file that is never shown: %s", asked, kind)
	}
	if p.Caller != nil {
		if _, err := p.Caller.MayOpen(asked, file); err != nil {
			return "", err
		}
	}
	if grant := p.Grant(file.Path); grant != "" {
		return "read " + grant, nil
	}
	public := covers("/etc", file.Path) || covers("/etc", asked) && (covers("/usr", file.Path) || covers("/run", file.Path))
	switch {
	case p.Profile == config.Restricted:
	case isUnitFile(file.Path):
		return "unit file", nil
	case isKernelFile(file.Path):
		return "kernel file", nil
	case public && everyoneReads(file):
		return "public in /etc", nil
	case public:
		return "", Refuse("not public", "%s is not readable by everyone on the host; %s", asked, p.wayOut())
	}
	return "", Refuse("not granted", "%s is a link to %s, which is not granted; %s", asked, file.Path, p.wayOut())
}

// Grant is the granted folder or file that holds name, or "".
func (p Paths) Grant(name string) string {
	if i := slices.IndexFunc(p.Read, func(pattern string) bool { return covers(pattern, name) }); i >= 0 {
		return p.Read[i]
	}
	if p.Profile != config.Restricted && covers("/var/log", name) {
		return "/var/log"
	}
	return ""
}

func (p Paths) ungranted(name string) error {
	if p.ofRole {
		return Refuse(p.roleRule(), "%s is outside the paths of this caller's role; %s", name, p.wayOut())
	}
	return Refuse("not granted", "%s is outside what the %s profile reads; %s", name, p.Profile, p.wayOut())
}

func (p Paths) wayOut() string {
	if p.ofRole {
		return "an administrator can add it to the role's paths"
	}
	if p.OnGate() {
		return "the host's administrator can grant it with [paths] read in the gate's policy"
	}
	return "the operator can grant it with --allow-path or [paths] read"
}

func everyoneReads(file host.Resolved) bool {
	return file.Mode&0o004 != 0 && !slices.ContainsFunc(file.Parents, func(dir host.Info) bool { return dir.Mode&0o001 == 0 })
}

// covers matches by whole components. An absolute pattern covers a path and all below it; any other
// covers every path with a component of that name.
func covers(pattern, name string) bool {
	if !strings.HasPrefix(pattern, "/") {
		for component := range strings.SplitSeq(name[1:], "/") {
			if matches(pattern, component) {
				return true
			}
		}
		return false
	}
	_, ok := Covered(pattern, name)
	return ok
}

// Covered gives the leading part of name that an absolute pattern matches. "**" is any number of components.
func Covered(pattern, name string) (string, bool) {
	rest := strings.TrimSuffix(name, "/")
	for pattern = pattern[1:]; pattern != ""; {
		var want string
		if want, pattern, _ = strings.Cut(pattern, "/"); want == "**" {
			for at := range len(rest) {
				if rest[at] != '/' {
					continue
				}
				if tail, ok := Covered("/"+pattern, rest[at:]); ok {
					return name[:len(name)-len(rest)+at] + tail, true
				}
			}
			continue
		}
		if rest == "" {
			return "", false
		}
		component, _, _ := strings.Cut(rest[1:], "/")
		if !matches(want, component) {
			return "", false
		}
		rest = rest[1+len(component):]
	}
	return strings.TrimSuffix(name, rest), true
}

func matches(pattern, component string) bool {
	if pattern == component {
		return true
	}
	// A script's every file meets a hundred patterns, and most differ from it at one end.
	differ := func(p, c byte) bool { return p != c && p != '*' && p != '?' && p != '[' && p != ']' && p != '\\' }
	if pattern != "" && component != "" && (differ(pattern[0], component[0]) || differ(pattern[len(pattern)-1], component[len(component)-1])) {
		return false
	}
	ok, _ := path.Match(pattern, component) // patterns were checked when loaded
	return ok
}
