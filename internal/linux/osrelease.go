package linux

import "strings"

// ParseAssignments reads lines of NAME=value, as in os-release and a device's uevent.
func ParseAssignments(data []byte) map[string]string {
	values := map[string]string{}
	for line := range strings.Lines(string(data)) {
		name, value, ok := strings.Cut(strings.TrimSpace(line), "=")
		if !ok {
			continue
		}
		if quoted, ok := strings.CutPrefix(value, `"`); ok {
			value, _ = cutQuoted(quoted)
		} else {
			value = strings.Trim(value, "'")
		}
		values[name] = value
	}
	return values
}

// ParseOSRelease names the distribution, or gives "".
func ParseOSRelease(data []byte) string {
	values := ParseAssignments(data)
	if name := values["PRETTY_NAME"]; name != "" {
		return name
	}
	return strings.TrimSpace(values["NAME"] + " " + values["VERSION_ID"])
}
