package linux

import "strings"

// Package is one installed package.
type Package struct {
	Name, Version, Arch, Summary string
	// State is empty for a package in order. Otherwise it is one of dpkg's (half-installed, unpacked, half-configured,
	// triggers-awaited, triggers-pending), broken (apk), or duplicate (rpm, which has two versions of it).
	State string
	// Held packages are left out of upgrades.
	Held bool
}

// PackageDamage is what an unfinished run of a package manager left behind. A run that is still going looks the same.
type PackageDamage struct {
	// Interrupted is set while dpkg's journal holds changes, when apt refuses to work until "dpkg --configure -a".
	Interrupted bool
	Packages    []Package
}

// Offer is a version of a package that the cached lists of a repository hold.
type Offer struct {
	Name, Version, Arch, Repository, Summary string
	// Security is set for an upgrade that includes a security fix, and nil where that is not known.
	Security *bool
}

// UsrAliases lists the names that a path has where /bin, /sbin and /lib lead into /usr. A package
// may have registered either.
func UsrAliases(path string) []string {
	short := strings.TrimPrefix(path, "/usr")
	if top, _, below := strings.Cut(strings.TrimPrefix(short, "/"), "/"); below && strings.HasPrefix(short, "/") {
		switch top {
		case "bin", "sbin", "lib", "lib32", "lib64", "libx32":
			if short == path {
				return []string{path, "/usr" + path}
			}
			return []string{path, short}
		}
	}
	return []string{path}
}

// Owners are the packages that list each path.
type Owners map[string][]string
