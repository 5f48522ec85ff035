// Package redact removes secrets from text. Every string that leaves the engine has passed through it.
package redact

import "strings"

// Mark stands where a secret was.
const Mark = "[redacted]"

// Context is how many bytes a reader should supply on each side of the lines that it gives to Window.
const Context = 4 << 10

// String redacts any text, of one line or many, and keeps the number of lines.
func String(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		for j := range len(line) {
			if line[j] == '=' && Sensitive(line[strings.LastIndexAny(line[:j], " ?&")+1:j]) {
				lines[i] = line[:j+1] + Mark
				break
			}
		}
	}
	return strings.Join(lines, "\n")
}

// Args redacts a command line given as separate arguments. It never changes argv.
func Args(argv []string) []string {
	out := make([]string, len(argv))
	for i, arg := range argv {
		out[i] = String(arg)
		if i > 0 && strings.HasPrefix(argv[i-1], "-") && Sensitive(argv[i-1]) {
			out[i] = Mark
		}
	}
	return out
}

// Window redacts the whole lines buf[from:to], using the rest of buf only as context.
// It returns the same number of lines, and aliases buf when nothing changed.
func Window(buf []byte, from, to int) []byte {
	text := string(buf[from:to])
	if out := String(text); out != text {
		return []byte(out)
	}
	return buf[from:to]
}

// Line redacts one journal message, given its neighbours from the same writer. Either may be empty.
func Line(before, line, after string) string {
	from := len(before) + 1
	return string(Window([]byte(before+"\n"+line+"\n"+after), from, from+len(line)))
}

// Sensitive reports whether the name of a setting or argument marks its value as secret.
func Sensitive(name string) bool {
	name = strings.ToLower(name)
	for _, word := range []string{"password", "secret", "token", "api_key"} {
		if strings.HasSuffix(name, word) {
			return true
		}
	}
	return false
}
