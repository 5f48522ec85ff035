package linux

import "strings"

// Query formats, which keep one record to a line. Every tag is in rpm 4.14 and dnf 4.
const (
	RPMPackageFormat = `%{NAME}\t%{EVR}\t%{ARCH}\t%{SUMMARY}\n`
	RPMFilesFormat   = `[%{=NAME}\t%{FILENAMES}\n]`
	DNFOfferFormat   = "%{name}\t%{evr}\t%{arch}\t%{repoid}\t%{summary}\n"
)

// ParseRPMPackages reads RPMPackageFormat. An upgrade that is cut short leaves both versions registered;
// only kernels and their modules are meant to have several.
func ParseRPMPackages(data []byte) []Package {
	var packages []Package
	seen := map[[2]string]int{}
	for line := range strings.Lines(string(data)) {
		f := strings.SplitN(strings.TrimSuffix(line, "\n"), "\t", 4)
		if len(f) < 4 || f[0] == "gpg-pubkey" {
			continue
		}
		p, key := Package{Name: f[0], Version: strings.TrimPrefix(f[1], "0:"), Arch: f[2], Summary: f[3]}, [2]string{f[0], f[2]}
		if i, again := seen[key]; again && !strings.HasPrefix(p.Name, "kernel") && !strings.Contains(p.Name, "kmod") && !strings.Contains(p.Name, "-kmp-") {
			p.State, packages[i].State = "duplicate", "duplicate"
		}
		seen[key], packages = len(packages), append(packages, p)
	}
	return packages
}

// ParseRPMOwners picks some paths from RPMFilesFormat.
func ParseRPMOwners(data []byte, wanted map[string]bool) Owners {
	owners := Owners{}
	for line := range strings.Lines(string(data)) {
		if name, file, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t"); wanted[file] {
			owners[file] = append(owners[file], name)
		}
	}
	return owners
}

// ParseDNFOffers reads DNFOfferFormat.
func ParseDNFOffers(data []byte) []Offer {
	var offers []Offer
	for line := range strings.Lines(string(data)) {
		if f := strings.SplitN(strings.TrimSuffix(line, "\n"), "\t", 5); len(f) == 5 && f[2] != "src" {
			offers = append(offers, Offer{Name: f[0], Version: strings.TrimPrefix(f[1], "0:"), Arch: f[2], Repository: f[3], Summary: f[4]})
		}
	}
	return offers
}
