// Package render writes answers as compact text, in which nothing from a host can pass for our own words:
// host text never starts a line at the margin, and never holds a line break or a terminal's controls.
package render

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Escape makes line breaks, controls, invisible and bidi characters and invalid UTF-8 visible. Tabs stay.
// Escaping twice changes nothing.
func Escape(s string) string {
	i := 0
	for i < len(s) && (s[i]-' ' < 0x7f-' ' || s[i] == '\t') {
		i++
	}
	if i == len(s) {
		return s
	}
	var b strings.Builder
	b.WriteString(s[:i])
	for s = s[i:]; s != ""; {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == '\n':
			b.WriteString(`\n`)
		case r == '\r':
			b.WriteString(`\r`)
		case r < ' ' && r != '\t', r == 0x7f, r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, s[0])
		case r < utf8.RuneSelf || !unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) && !isHiddenSelector(r):
			b.WriteString(s[:size])
		case r > 0xffff:
			fmt.Fprintf(&b, `\U%08x`, r)
		default:
			fmt.Fprintf(&b, `\u%04x`, r)
		}
		s = s[size:]
	}
	return b.String()
}

// isHiddenSelector covers the tag and variation-selector block, which can spell text that no one sees.
func isHiddenSelector(r rune) bool { return 0xe0000 <= r && r <= 0xe0fff }

// Clip cuts s to limit bytes, and says how many it left out.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	limit = max(limit-len("… (1234567890 more bytes)"), 0) // so that clipping again changes nothing
	for limit > 0 && !utf8.RuneStart(s[limit]) {
		limit--
	}
	return fmt.Sprintf("%s… (%d more bytes)", s[:limit], len(s)-limit)
}
