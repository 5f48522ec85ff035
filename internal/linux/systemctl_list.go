package linux

import "strings"

// UnitSummary is one line of systemctl list-units.
type UnitSummary struct {
	Name        string
	Load        string // loaded, not-found, masked, bad-setting, error
	Active      string // active, inactive, failed, activating, deactivating, reloading
	Sub         string // running, exited, dead, auto-restart and so on
	Description string
}

// Failed reports whether the unit has failed, or is waiting to be restarted after it ended.
func (u UnitSummary) Failed() bool {
	return u.Active == "failed" || strings.HasPrefix(u.Sub, "auto-restart")
}

// Broken reports whether systemd rejected the unit's file.
func (u UnitSummary) Broken() bool { return u.Load == "bad-setting" || u.Load == "error" }

// Type is the unit's suffix, such as "service".
func (u UnitSummary) Type() string { return u.Name[strings.LastIndexByte(u.Name, '.')+1:] }

// ParseUnitList reads systemctl list-units --plain --full. A JOB column appears while any unit has a job,
// so only the header tells where descriptions start.
func ParseUnitList(data []byte) []UnitSummary {
	header, body, _ := strings.Cut(string(data), "\n")
	column := strings.Index(header, "DESCRIPTION")
	if column < 0 {
		return nil
	}
	var units []UnitSummary
	for line := range strings.Lines(body) {
		var f [4]string
		// Other lines are the legend, or go on with a description that holds line breaks.
		if n, _ := splitInto(f[:], line); n == len(f) && strings.Contains(f[0], ".") && isLoadState(f[1]) {
			units = append(units, UnitSummary{f[0], f[1], f[2], f[3], description(line[min(column, len(line)):])})
		}
	}
	return units
}

func isLoadState(word string) bool {
	switch word {
	case "loaded", "not-found", "masked", "bad-setting", "error", "stub", "merged":
		return true
	}
	return false
}

// description keeps only the program where systemd-run or run0 has described a unit by its command line,
// which a profile without text must not show.
func description(text string) string {
	text = strings.TrimSpace(text)
	if command := strings.TrimPrefix(strings.TrimPrefix(text, "[systemd-run] "), "[run0] "); strings.HasPrefix(command, "/") {
		text, _, _ = strings.Cut(command, " ")
	}
	return text
}

// ParseUnitFiles reads systemctl list-unit-files --no-legend: each unit's state, such as enabled or masked.
func ParseUnitFiles(data []byte) map[string]string {
	states := map[string]string{}
	for line := range strings.Lines(string(data)) {
		var f [2]string
		if n, _ := splitInto(f[:], line); n == len(f) {
			states[f[0]] = f[1]
		}
	}
	return states
}
