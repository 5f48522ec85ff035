package linux

import "strings"

// RAID is one array of /proc/mdstat.
type RAID struct {
	Name, Level     string
	Active          bool
	Members, Faulty []string
	// Broken is an active array that has lost more members than it can do without. Linux says so since 6.12.
	Broken bool
	// Wanted and Working are 0 for levels without redundancy.
	Wanted, Working int
	// Progress is such as "recovery 12.6%".
	Progress string
}

// Degraded reports whether the array lacks a member.
func (r RAID) Degraded() bool { return r.Working < r.Wanted }

// ParseMdstat reads /proc/mdstat.
func ParseMdstat(data []byte) []RAID {
	var arrays []RAID
	for line := range strings.Lines(string(data)) {
		f := strings.Fields(line)
		if len(f) >= 3 && f[1] == ":" && strings.HasPrefix(line, "md") {
			arrays = append(arrays, parseArray(f))
		} else if len(arrays) > 0 && strings.TrimLeft(line, " \t") != line {
			arrays[len(arrays)-1].addState(f)
		}
	}
	return arrays
}

func parseArray(f []string) RAID {
	r := RAID{Name: f[0], Active: f[2] != "inactive", Broken: f[2] == "broken"}
	for _, word := range f[3:] {
		switch name, _, isMember := strings.Cut(word, "["); {
		case isMember && strings.Contains(word, "(F)"):
			r.Faulty = append(r.Faulty, name)
		case isMember:
			r.Members = append(r.Members, name)
		case word[0] != '(':
			r.Level = word
		}
	}
	return r
}

func (r *RAID) addState(f []string) {
	for i, word := range f {
		if wanted, working, ok := strings.Cut(strings.Trim(word, "[]"), "/"); ok && word[0] == '[' {
			r.Wanted, r.Working = int(number(wanted)), int(number(working))
		}
		switch action, state, _ := strings.Cut(word, "="); action {
		case "recovery", "resync", "reshape", "check", "repair":
			// At 100% the kernel's padding leaves no space after the "=".
			if rest := strings.Fields(strings.TrimPrefix(strings.Join(f[i+1:], " "), "=")); state == "" && len(rest) > 0 {
				state = rest[0]
			}
			r.Progress = action + " " + strings.ToLower(state)
		}
	}
}
