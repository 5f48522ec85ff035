package redact

import "strings"

// A class is a set of kinds of byte.
type class uint16

const (
	lower class = 1 << iota
	upper
	digit
	blank      // space, tab and the NUL between arguments
	quote      // " ' `
	dash       // - _
	dot        // .
	plusSlash  // + /
	hexLetter  // a-f A-F
	closer     // what may follow the end of a value
	urlStopper // what cannot be in a URL

	letter   = lower | upper
	alnum    = letter | digit
	hexDigit = digit | hexLetter
	nameByte = alnum | dash | dot
	base64   = alnum | plusSlash
)

var classes = func() (table [256]class) {
	add := func(c class, members string) {
		for i := range len(members) {
			table[members[i]] |= c
		}
	}
	add(lower, "abcdefghijklmnopqrstuvwxyz")
	add(upper, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")
	add(digit, "0123456789")
	add(blank, " \t\x00")
	add(quote, "\"'`")
	add(dash, "-_")
	add(dot, ".")
	add(plusSlash, "+/")
	add(hexLetter, "abcdefABCDEF")
	add(closer, " \t\x00,;:)]}>")
	add(urlStopper, " \t\x00\"<>")
	return table
}()

// is reports whether s has a byte of class c at i, which may be out of range.
func is(s string, i int, c class) bool {
	return i >= 0 && i < len(s) && classes[s[i]]&c != 0
}

// byteAt returns s[i], or a line break when i is out of range.
func byteAt(s string, i int) byte {
	if i < 0 || i >= len(s) {
		return '\n'
	}
	return s[i]
}

func skip(s string, i int, c class) int {
	for is(s, i, c) {
		i++
	}
	return i
}

func skipBack(s string, i int, c class) int {
	for is(s, i-1, c) {
		i--
	}
	return i
}

func until(s string, i int, c class) int {
	for i < len(s) && classes[s[i]]&c == 0 {
		i++
	}
	return i
}

func all(s string, c class) bool { return s != "" && skip(s, 0, c) == len(s) }

func contains(s string, c class) bool { return until(s, 0, c) < len(s) }

func count(s string, c class) (n int) {
	for i := range len(s) {
		if classes[s[i]]&c != 0 {
			n++
		}
	}
	return n
}

// hasPrefixFold reports whether s starts with the lower-case prefix, in any ASCII case.
func hasPrefixFold(s, prefix string) bool {
	if len(s) < len(prefix) {
		return false
	}
	for i := range len(prefix) {
		if c := s[i]; c != prefix[i] && (classes[c]&upper == 0 || c|0x20 != prefix[i]) {
			return false
		}
	}
	return true
}

func hasSuffixFold(s, suffix string) bool {
	return len(s) >= len(suffix) && hasPrefixFold(s[len(s)-len(suffix):], suffix)
}

// prefixOf returns the length of the first of the lower-case prefixes that s starts with, or 0.
func prefixOf(s string, prefixes ...string) int {
	for _, p := range prefixes {
		if hasPrefixFold(s, p) {
			return len(p)
		}
	}
	return 0
}

func endsWith(s string, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if hasSuffixFold(s, suffix) {
			return true
		}
	}
	return false
}

// lineStart returns where the line that holds i starts, looking no further back than floor.
func lineStart(s string, i, floor int) int {
	return floor + strings.LastIndexByte(s[floor:i], '\n') + 1
}

// lineEnd returns where the text of the line that holds i ends, before LF or CRLF.
func lineEnd(s string, i int) int {
	end := len(s)
	if n := strings.IndexByte(s[i:], '\n'); n >= 0 {
		end = i + n
	}
	if end > i && s[end-1] == '\r' {
		end--
	}
	return end
}

// nextLine returns where the line after a lineEnd starts.
func nextLine(s string, end int) int {
	if byteAt(s, end) == '\r' {
		end++
	}
	return min(end+1, len(s))
}

// lineBefore returns the line before the one that starts at i, cut to Context bytes.
func lineBefore(s string, i int) span {
	if i == 0 {
		return span{}
	}
	from := lineStart(s, i-1, max(0, i-Context))
	return span{from, lineEnd(s[:i], from)}
}

// colourAt returns the length of the terminal colour code at i, raw or escaped by a logger, or 0.
func colourAt(s string, i int) int {
	if c := byteAt(s, i); c != 0x1b && c != '\\' && c != '#' && c != '^' {
		return 0
	}
	n := prefixOf(s[i:], "\x1b[", `\u001b[`, `\x1b[`, `\033[`, `\e[`, "#033[", "^[[")
	if n == 0 {
		return 0
	}
	for n < 32 && (is(s, i+n, digit) || byteAt(s, i+n) == ';') {
		n++
	}
	if c := byteAt(s, i+n); c != 'm' && c != 'K' {
		return 0
	}
	return n + 1
}

func skipColour(s string, i int) int {
	for n := colourAt(s, i); n > 0; n = colourAt(s, i) {
		i += n
	}
	return i
}

// skipGap passes blanks and colour codes.
func skipGap(s string, i int) int {
	for {
		next := skipColour(s, skip(s, i, blank))
		if next == i {
			return i
		}
		i = next
	}
}

// wordStart moves i, the start of a run of word bytes, past the tail of an escape: \n, %3D, #012 or a colour code.
func wordStart(s string, i int) int {
	switch byteAt(s, i-1) {
	case '\\':
		if prefixOf(s[i:], "x22") > 0 {
			return i + 3
		}
		return i + prefixOf(s[i:], "n", "t", "r", "u0026")
	case '%':
		if is(s, i, digit) && is(s, i+1, hexDigit) {
			return i + 2
		}
	case '#':
		return i + prefixOf(s[i:], "012", "011")
	case '[', ';':
		if m := skip(s, i, digit); m > i && byteAt(s, m) == 'm' {
			return m + 1
		}
	}
	return i
}

// startsWord reports whether no letter or digit, other than an escape's, comes right before i.
func startsWord(s string, i int) bool {
	from := max(0, i-8)
	return wordStart(s, from+skipBack(s[from:], i-from, alnum)) == i
}
