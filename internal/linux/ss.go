package linux

import "strings"

// ParseBacklogs reads "ss -ltne", where a listener's Send-Q is its backlog, by inode.
func ParseBacklogs(data []byte) map[int64]int64 {
	backlogs := map[int64]int64{}
	for line := range strings.Lines(string(data)) {
		var f [3]string
		splitInto(f[:], line)
		if _, rest, ok := strings.Cut(line, " ino:"); ok && f[0] == "LISTEN" {
			inode, _, _ := strings.Cut(rest, " ")
			backlogs[number(inode)] = number(f[2])
		}
	}
	return backlogs
}
