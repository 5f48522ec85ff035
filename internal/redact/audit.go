package redact

import (
	"encoding/hex"
	"strings"
)

// auditd writes an argument in hex when it holds a blank or a quotation mark. Only the secret's digits are masked,
// so the rest can still be decoded.

// hexCommand handles proctitle=HEX and sudo's cmd=HEX, from the first digit at i.
func (sc *scanner) hexCommand(i int) int {
	end := skip(sc.s, i, hexDigit)
	if end-i >= 8 && !is(sc.s, end, alnum) {
		sc.hexArguments(&command{}, i, end)
	}
	return end
}

// hexArguments masks the secrets in the NUL-separated arguments that text[from:to] encodes.
func (sc *scanner) hexArguments(c *command, from, to int) {
	raw, _ := hex.DecodeString(sc.text[from : to-(to-from)%2]) // callers have checked the digits
	inner := scanner{text: view(raw)}
	for at := 0; at < len(raw); {
		end := len(raw)
		if n := strings.IndexByte(inner.text[at:], 0); n >= 0 {
			end = at + n
		}
		inner.argument(c, at, end)
		arg := scanner{text: inner.text[at:end]}
		arg.scan(0, end-at)
		for _, v := range arg.spans {
			inner.mask(at+v.from, at+v.to)
		}
		at = end + 1
	}
	for _, v := range inner.spans {
		sc.mask(from+2*v.from, from+2*v.to)
	}
}

// execve follows the fields a0="mysql" a1=2D70… of an EXECVE record, from the number after argc= at i.
func (sc *scanner) execve(i int) int {
	s := sc.s
	var c command
	for i = skip(s, i, digit); strings.HasPrefix(s[i:], " a") && is(s, i+2, digit); {
		end := until(s, i+1, blank)
		field, value, _ := strings.Cut(s[i:end], "=")
		from := end - len(value)
		switch {
		case strings.HasSuffix(field, "_len"):
		case len(value) >= 2 && value[0] == '"':
			sc.argument(&c, from+1, from+1+len(strings.TrimSuffix(value[1:], `"`)))
		case all(value, hexDigit) && len(value)%2 == 0 && !contains(value, lower):
			sc.hexArguments(&c, from, end)
		default: // as ausearch -i prints it
			sc.argument(&c, from, end)
		}
		i = end
	}
	return i
}
