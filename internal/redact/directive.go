package redact

import (
	"slices"
	"strings"
)

// directive handles a name and a value with only blanks between them, which is also how a sentence looks.
func (sc *scanner) directive(n name, i int) int {
	s := sc.s
	if n.text[0] == '-' && len(n.text) > 2 && !is(s, n.from-1, alnum) {
		if s[i:] == `\` && n.strength > hint {
			sc.continuation()
		} else if n.strength == hint || takesSecret(n.text, s[i:]) && prefixOf(s[i:], "for ", "is ", "to ", "or ", "and ", "must ") == 0 {
			return sc.value(n, i)
		}
		return i
	}
	if filler := prefixOf(s[i:], "is: ", "is ", "to ", "was ", "-> ", "0 ", "5 ", "7 "); filler > 0 && i+filler < len(s) {
		i += filler
	}
	i += typePrefix(s[i:])
	v := shellValue(s, i)
	word, isQuoted := s[v.from:v.to], v.from > i
	var secret bool
	switch {
	case !isQuoted && isProse(word), byteAt(s, n.from-1) == '/', strings.HasSuffix(n.text, "."):
	case isSelection(n.text, s[n.to:]):
	case n.strength == hint:
		if user := strings.IndexByte(word, ':'); user > 0 && strings.HasSuffix(s[:n.to], "stats auth") { // HAProxy
			sc.mask(v.from+user+1, v.to)
		}
		secret = looksRandom(word) && sc.leads(n) && sc.endsStatement(v, isQuoted)
	case endsWith(n.text, "requirepass", "masterauth", "bindpw", "rootpw", "ocommunity", "wcommunity", "community6", "-password", "psk"),
		endsWith(s[:n.from], "snmp-server ", "setenv ", "_param ", "_header ", "header set ", "set $"), strings.HasSuffix(s[:n.from], "ENV "):
		secret = true
	case sc.leads(n) && sc.endsStatement(v, isQuoted):
		secret = isQuoted || n.strength == password || !all(word, letter) || !all(n.text, letter)
	case !hasSuffixFold(n.text, "pass") && n.strength == password && n.text != "passwd":
		secret = isQuoted && !is(word, 0, closer) || looksChosen(word) || sc.afterLogin(n)
	default:
		secret = looksRandom(word)
	}
	if !secret {
		return n.to
	}
	sc.maskValue(v, n.strength)
	return v.to
}

// isSelection knows a line of dpkg --get-selections, whose package may be passwd, by its tabs to column 48.
func isSelection(name, rest string) bool {
	tabs := len(rest) - len(strings.TrimLeft(rest, "\t"))
	return len(name)/8+tabs == 6 && slices.Contains([]string{"install", "deinstall", "hold", "purge"}, rest[tabs:])
}

// endsStatement reports whether nothing but a comment follows a value.
func (sc *scanner) endsStatement(v span, isQuoted bool) bool {
	i := v.to
	if isQuoted {
		i++
	}
	c := byteAt(sc.s, skip(sc.s, i, blank))
	return c == '\n' || c == '#' || c == ';'
}

// afterLogin reports whether "login NAME" or the like comes right before the name, as in a netrc file.
func (sc *scanner) afterLogin(n name) bool {
	before := strings.TrimRight(sc.s[max(sc.line.from, n.from-maxName):n.from], " \t")
	before = strings.TrimRight(before[:strings.LastIndexAny(before, " \t")+1], " \t")
	return endsWith(before, "login", "machine", "username", "wifi connect")
}

// promptAnswer handles "password for alice: v", from the user's name at i.
func (sc *scanner) promptAnswer(i int) {
	s := sc.s[:min(len(sc.s), i+maxName)]
	i = until(s, i+prefixOf(s[i:], "user "), blank)
	i += prefixOf(s[i:], " is:", " is", " =")
	from := skip(s, i, blank)
	v := shellValue(s, from)
	if word := s[v.from:v.to]; endsWith(s[:i], ":", " is", "=") && (v.from > from || looksChosen(word) || v.to == len(s) && !all(word, lower|dot)) {
		if v.to == len(s) {
			v = shellValue(sc.s, from)
		}
		sc.maskValue(v, password)
	}
}
