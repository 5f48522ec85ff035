package linux

import (
	"iter"
	"path"
	"slices"
	"strconv"
	"strings"
)

const mostPorts = 16

// PortsIn lists the numbers that a line gives as ports: host:80, port 80, listen = 80, -p 80 or ("host", 80).
func PortsIn(line string) (found []int) {
	line = strings.ToLower(line[:min(len(line), 2000)])
	for at, port := range PortNumbers(line) {
		before := line[:at]
		if strings.HasSuffix(before, "::") && !strings.HasSuffix(before, ":::") { // the end of an IPv6 address
			continue
		}
		word := strings.TrimRight(before, " \t:=\"'")
		named := strings.HasSuffix(word, "port") || strings.HasSuffix(word, "listen") || strings.HasSuffix(word, "listenstream") || strings.HasSuffix(word, " -p")
		paired := strings.HasSuffix(word, `',`) || strings.HasSuffix(word, `",`)
		if (named || paired && strings.HasPrefix(line[at+len(strconv.Itoa(port)):], ")") || endsInHost(before)) && !slices.Contains(found, port) {
			found = append(found, port)
		}
	}
	return found[:min(len(found), mostPorts)]
}

// endsInHost tells "host:" from a time of day and from a place in a file, which have colons too.
func endsInHost(text string) bool {
	word, colon := strings.CutSuffix(text[strings.LastIndexAny(text, " \t\"'(=")+1:], ":")
	switch path.Ext(word) {
	case ".go", ".py", ".java", ".js", ".c", ".cc", ".cpp", ".rb", ".rs", ".php", ".conf", ".sh", ".yml", ".yaml":
		return false
	}
	if !colon || strings.Trim(word, ":") == "" {
		return colon && !strings.HasSuffix(text, `":`)
	}
	return strings.Count(word, ".") == 3 || strings.HasSuffix(word, "]") || !isDigit(word[len(word)-1]) ||
		!strings.Contains(word[max(len(word)-6, 0):], ":") && strings.Trim(word, "0123456789-/t[") != "" && !strings.Contains(word, "/20")
}

// PortNumbers yields the offset and value of each number that stands alone and could be a port.
func PortNumbers(text string) iter.Seq2[int, int] {
	digit := func(i int) bool { return i < len(text) && isDigit(text[i]) }
	return func(yield func(at, n int) bool) {
		for i := 0; i < len(text); i++ {
			start := i
			for digit(i) {
				i++
			}
			dotted := start > 0 && text[start-1] == '.' || i < len(text) && text[i] == '.' && digit(i+1)
			if i == start || dotted || text[start] == '0' || i < len(text) && text[i]|0x20 >= 'a' && text[i]|0x20 <= 'z' {
				continue
			}
			if n, err := strconv.ParseUint(text[start:i], 10, 16); err == nil && !yield(start, int(n)) {
				return
			}
		}
	}
}

// ParseConfiguredPorts lists the ports that a script or a configuration file names outside its comments.
func ParseConfiguredPorts(data []byte) (found []int) {
	for line := range strings.Lines(string(data)) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "#") || strings.HasPrefix(line, ";") {
			continue
		}
		for _, port := range PortsIn(line) {
			if len(found) < mostPorts && !slices.Contains(found, port) {
				found = append(found, port)
			}
		}
	}
	return found
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
