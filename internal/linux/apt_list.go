package linux

import "strings"

// ParseAptList reads "apt list --verbose": "NAME/SUITES VERSION ARCH [STATE]", then the summary, indented.
// A package that is only installed is on offer nowhere.
func ParseAptList(data []byte) []Offer {
	var offers []Offer
	listed := false
	for line := range strings.Lines(string(data)) {
		if strings.HasPrefix(line, "  ") && listed {
			offers[len(offers)-1].Summary = strings.TrimSpace(line)
		}
		o, _, ok := aptVersion(line)
		if listed = ok && o.Repository != ""; listed {
			offers = append(offers, o)
		}
	}
	return offers
}

// ParseAptUpgrades reads "apt list --upgradable --all-versions", which gives each package's versions newest first.
// An upgrade is one for security if any version that it brings in or passes is in a security suite.
func ParseAptUpgrades(data []byte) []Offer {
	var offers []Offer
	newer := false // between the candidate and the installed version
	for line := range strings.Lines(string(data)) {
		o, state, ok := aptVersion(line)
		switch {
		case !ok || strings.HasPrefix(state, "[installed"):
			newer = false
		case strings.HasPrefix(state, "[upgradable from"):
			o.Security, newer = new(false), true
			offers = append(offers, o)
		}
		if newer && strings.Contains(o.Repository, "-security") {
			*offers[len(offers)-1].Security = true
		}
	}
	return offers
}

func aptVersion(line string) (o Offer, state string, ok bool) {
	var f [3]string
	n, state := splitInto(f[:], line)
	name, suites, ok := strings.Cut(f[0], "/")
	var kept []string
	for suite := range strings.SplitSeq(suites, ",") {
		if suite != "now" && (kept == nil || kept[len(kept)-1] != suite) {
			kept = append(kept, suite)
		}
	}
	return Offer{Name: name, Version: f[1], Arch: f[2], Repository: strings.Join(kept, ",")}, state, ok && n == len(f) && line[0] != ' '
}
