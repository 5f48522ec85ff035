package linux

import "strings"

// Mapping is a file in a process's memory.
type Mapping struct {
	Path       string
	Executable bool
	// Link is the name of its first part in /proc/PID/map_files.
	Link string
}

// ParseDeletedMaps reads /proc/PID/maps for the files that have since been deleted or replaced, each once.
func ParseDeletedMaps(data []byte) []Mapping {
	var mappings []Mapping
	index := map[string]int{}
	for line := range strings.Lines(string(data)) {
		if !strings.HasSuffix(line, " (deleted)\n") {
			continue
		}
		var f [5]string
		_, target := splitInto(f[:], line)
		path, ok := Deleted(target)
		if !ok {
			continue
		}
		if _, seen := index[path]; !seen {
			start, end, _ := strings.Cut(f[0], "-")
			index[path] = len(mappings)
			mappings = append(mappings, Mapping{Path: path, Link: strings.TrimLeft(start, "0") + "-" + strings.TrimLeft(end, "0")})
		}
		if strings.Contains(f[1], "x") {
			mappings[index[path]].Executable = true
		}
	}
	return mappings
}
