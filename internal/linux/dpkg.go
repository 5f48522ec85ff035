package linux

import (
	"path"
	"slices"
	"strings"
)

// ParseDpkgStatus reads /var/lib/dpkg/status and then the files of its journal, oldest first, which override it.
// Packages that left at most their configuration are not installed.
func ParseDpkgStatus(status []byte, journal ...[]byte) []Package {
	packages := dpkgStanzas(status)
	index := map[[2]string]int{}
	if len(journal) > 0 {
		for i, p := range packages {
			index[[2]string{p.Name, p.Arch}] = i
		}
	}
	for _, file := range journal {
		for _, p := range dpkgStanzas(file) {
			if i, known := index[[2]string{p.Name, p.Arch}]; known {
				packages[i] = p
			} else {
				index[[2]string{p.Name, p.Arch}], packages = len(packages), append(packages, p)
			}
		}
	}
	return slices.DeleteFunc(packages, func(p Package) bool { return p.State == "not-installed" || p.State == "config-files" })
}

func dpkgStanzas(data []byte) []Package {
	const usualStanza = 640
	packages := make([]Package, 0, len(data)/usualStanza)
	for line := range strings.Lines(string(data)) {
		// Most lines continue a description, or hold a field of no interest.
		if strings.IndexByte("PSAVD", line[0]) < 0 {
			continue
		}
		field, value, _ := strings.Cut(line, ":")
		if field == "Package" {
			packages = append(packages, Package{Name: strings.TrimSpace(value)})
		}
		if len(packages) == 0 {
			continue
		}
		switch p := &packages[len(packages)-1]; field {
		case "Status":
			var f [3]string
			splitInto(f[:], value)
			if p.Held = f[0] == "hold"; f[2] != "installed" {
				p.State = f[2]
			} else if f[1] == "reinstreq" {
				p.State = "half-installed"
			}
		case "Architecture":
			p.Arch = strings.TrimSpace(value)
		case "Version":
			p.Version = strings.TrimSpace(value)
		case "Description":
			p.Summary = strings.TrimSpace(value)
		}
	}
	return packages
}

// ParseDpkgOwners reads grep's hits in dpkg's lists of files: "/var/lib/dpkg/info/NAME[:ARCH].list", NUL, the path.
func ParseDpkgOwners(data []byte) Owners {
	owners := Owners{}
	for line := range strings.Lines(string(data)) {
		if list, file, ok := strings.Cut(strings.TrimSuffix(line, "\n"), "\x00"); ok {
			name, _, _ := strings.Cut(strings.TrimSuffix(path.Base(list), ".list"), ":")
			owners[file] = append(owners[file], name)
		}
	}
	return owners
}
