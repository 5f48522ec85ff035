package linux

import (
	"regexp"
	"strings"
)

// PackageStep is one thing that a package manager would do. Old is empty where it was not installed or the
// manager does not say, and New where it would be removed.
type PackageStep struct {
	Verb, Name, Old, New string
}

// Is reports whether the step is about a package, of any architecture unless the name gives one.
func (s PackageStep) Is(name string) bool {
	return s.Name == name || strings.HasPrefix(s.Name, name+":")
}

func (s PackageStep) String() string {
	if s.Old != "" && s.New != "" {
		return s.Verb + " " + s.Name + " " + s.Old + " -> " + s.New
	}
	return s.Verb + " " + s.Name + " " + s.Old + s.New
}

// ParseAptSimulation reads apt-get --simulate.
func ParseAptSimulation(text string) (steps []PackageStep) {
	for _, m := range regexp.MustCompile(`(?m)^(Inst|Remv|Purg) (\S+)(?: \[(\S+)\])?(?: \((\S+))?`).FindAllStringSubmatch(text, -1) {
		step := PackageStep{"install", m[2], m[3], m[4]}
		if m[1] != "Inst" {
			step.Verb, step.New = "remove", ""
		} else if step.Old != "" {
			step.Verb = "replace"
		}
		steps = append(steps, step)
	}
	return steps
}

// ParseDNFTransaction reads the table that dnf prints before it asks. A long name pushes the rest of its row onto the next line.
func ParseDNFTransaction(text string) (steps []PackageStep) {
	table, _, complete := strings.Cut(text, "\nTransaction Summary")
	verbs := map[string]string{"Installing": "install", "Upgrading": "upgrade", "Downgrading": "downgrade", "Reinstalling": "reinstall", "Removing": "remove"}
	var verb string
	var row []string
	for line := range strings.Lines(table) {
		words := strings.Fields(line)
		switch {
		case !complete || len(words) == 0:
			continue
		case line[0] != ' ':
			verb, row = verbs[strings.TrimSuffix(words[0], ":")], nil
			continue
		case verb == "":
			continue
		case line[1] != ' ':
			row = nil
		case words[0] == "replacing" && len(words) > 2:
			steps = append(steps, replaced(steps, words)...)
			continue
		}
		before := len(row)
		if row = append(row, words...); before < 3 && len(row) >= 3 { // name, architecture, version
			if verb == "remove" {
				steps = append(steps, PackageStep{verb, row[0], row[2], ""})
			} else {
				steps = append(steps, PackageStep{verb, row[0], "", row[2]})
			}
		}
	}
	return steps
}

// replaced is the removal of a package that the last step's makes obsolete. dnf 4 writes "replacing name.arch version",
// and dnf 5 "replacing name arch version", also for the same package's old version.
func replaced(steps []PackageStep, words []string) []PackageStep {
	name, version := words[1], words[2]
	if dot := strings.LastIndexByte(name, '.'); len(words) == 3 && dot > 0 {
		name = name[:dot]
	} else if len(words) > 3 {
		version = words[3]
	}
	if len(steps) > 0 && steps[len(steps)-1].Name == name {
		return nil
	}
	return []PackageStep{{"remove", name, version, ""}}
}
