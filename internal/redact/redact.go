// Package redact removes secrets from text. Every string that leaves the engine has passed through it.
//
// A value goes and its name stays. Lines are never joined, split or dropped, and time is linear in the input.
package redact

import (
	"strings"
	"unsafe"
)

// Mark stands where a secret was.
const Mark = "[redacted]"

// AuditMark starts each of Auscult's own records in syslog. The rest of such a line is masked, because
// it holds what a model wrote, and no model may be fed that later.
const AuditMark = "auscult-audit: "

// Context is how many bytes a reader should supply on each side of the lines that it gives to Window.
// With less, a key's body is still masked, and a certificate may be too.
const Context = 4 << 10

// maxPasses bounds how often String looks again at its own output. Real text settles in two passes.
const maxPasses = 8

// String redacts any text, of one line or many. It is idempotent, and returns s itself when nothing is secret;
// it then allocates only to decode auditd's hex.
// A base64 line with no sign of a private key near it stays: readers of files and logs use Window or Line.
func String(s string) string {
	// A mark can change how its neighbours read, so only text that a pass leaves alone is final.
	for range maxPasses {
		sc := scanner{text: s}
		sc.scan(0, len(s))
		out := sc.apply(0, len(s))
		if out == nil {
			return s
		}
		s = view(out)
	}
	sc := scanner{text: s}
	sc.mask(0, len(s))
	return string(sc.apply(0, len(s)))
}

// Args redacts a command line given as separate arguments. It returns a new slice.
func Args(argv []string) []string {
	out := make([]string, len(argv))
	var cmd command
	for i, arg := range argv {
		sc := scanner{text: arg}
		sc.argument(&cmd, 0, len(arg))
		if masked := sc.apply(0, len(arg)); masked != nil {
			arg = view(masked)
		}
		out[i] = String(arg)
	}
	return out
}

// Window redacts the whole lines buf[from:to], using the rest of buf only as context. It returns the same number
// of lines, and aliases buf when nothing changed. Beyond what String does, it masks any line that looks like a
// key's body, unless the context shows harmless armour around it.
func Window(buf []byte, from, to int) []byte {
	if out := window(view(buf), from, to); out != nil {
		return out
	}
	return buf[from:to:to]
}

// Line is Window for one journal message, given its neighbours from the same writer. Either may be empty.
func Line(before, line, after string) string {
	text, from := line, 0
	if before = strings.TrimSuffix(before, "\n"); needsNeighbours(before, line) {
		text, from = before+"\n"+line+"\n"+after, len(before)+1
	}
	if out := window(text, from, from+len(line)); out != nil {
		return view(out)
	}
	return line
}

// Sensitive reports whether the name of a setting or argument marks its value as secret.
func Sensitive(name string) bool {
	return classify(name) >= credential
}

// window returns text[from:to] redacted, or nil when it holds no secret.
func window(text string, from, to int) []byte {
	sc := scanner{text: text, paged: true}
	sc.scan(statementStart(text, from), to)
	for at := from; at < to; {
		end := lineEnd(text, at)
		sc.keyLine(at, end)
		at = nextLine(text, end)
	}
	return sc.apply(from, to)
}

func needsNeighbours(before, line string) bool {
	if strings.Contains(line, "\n") || continues(before[lineStart(before, len(before), 0):], line) {
		return true
	}
	return mayBeKeyLine(line)
}

// view reads b as a string without a copy. The caller must not change b while the string is in use.
func view(b []byte) string {
	return unsafe.String(unsafe.SliceData(b), len(b)) //nolint:gosec // copying a reader's buffer for each line would be quadratic
}
