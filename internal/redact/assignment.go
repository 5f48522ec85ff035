package redact

import "strings"

// assignment handles name=value and name: value, from the separator at sep.
func (sc *scanner) assignment(n name, quotedName bool, sep int) int {
	s := sc.s
	after := sep + max(1, prefixOf(s[sep:], "=>", ":=", "?=", "+=", "%3d", "%3a", ":: ", "== "))
	colon := s[sep:after] == ":"
	i := skipGap(s, after)
	spaced := contains(s[after:i], blank)
	switch {
	case colon && !quotedName && (byteAt(s, after) == ':' || byteAt(s, n.from-1) == '/' && byteAt(s, n.from-2) != '/'):
		return after // Token::new, /etc/passwd: No such file
	case colon && !spaced && endsWith(s[:n.from], "://", "pam_unix("):
		return after // https://x-access-token:v@host is for userInfo; pam_unix(passwd:chauthtok) names a service
	case (n.text == "PWD" || n.text == "OLDPWD") && byteAt(s, i+len(quoteAt(s, i))) == '/':
		return after
	case s[sep:after] != "=" || spaced || sep > n.to || i == len(s) || is(s, i, quote):
		if sc.openValue(n, i) {
			return len(s)
		}
	}
	if i == len(s) || !colon && spaced && sep == n.to && (assignmentAt(s, i) || n.text[0] == '-') { // password= user=x
		return i
	}
	i += typePrefix(s[i:])
	if q := quoteAt(s, i); q != "" || strings.HasPrefix(s[i:], "$'") {
		if !quotedName && quoteAt(s, n.from-1) != "" && q != "" && s[n.from-1] == q[len(q)-1] && !is(s, i+len(q), alnum) {
			return i // the end of "PASSWORD=" or of the prompt "Password: "
		}
		return sc.value(n, i)
	}
	if s[i] == '[' && !strings.HasPrefix(s[i:], Mark) && quoteAt(s, skip(s, i+1, blank)) != "" {
		return sc.list(n, i+1)
	}
	if s[i] == '{' && (quotedName || i+1 == len(s) || is(s, i+1, blank|quote)) {
		return i // an object, whose members have names of their own
	}
	v := sc.bareValue(n, i, colon && !quotedName, spaced && !quotedName)
	sc.maskValue(v, n.strength)
	if v.to > v.from && endsWith(s[v.to:], `\`) && len(s)-v.to <= 2 && n.strength > hint {
		sc.continuation()
	}
	return v.to
}

// typePrefix returns the length of what stands between a separator and a quoted value in some languages.
func typePrefix(s string) int {
	if n := prefixOf(s, "b", "u", "r", "n", "e", "some(", "!!str ", "string = ", "str = "); n > 0 && is(s, n, quote) {
		return n
	}
	return 0
}

// list masks the strings of an array, from i inside its bracket.
func (sc *scanner) list(n name, i int) int {
	s := sc.s
	for {
		i = skip(s, i, blank)
		q := quoteAt(s, i)
		if q == "" {
			return i
		}
		v := quoted(s, i, q)
		sc.maskValue(v, n.strength)
		if i = v.to + len(q); byteAt(s, i) != ',' {
			return v.to
		}
		i++
	}
}

// bareValue returns the extent of the unquoted value at i, which is empty when the text there is a message.
func (sc *scanner) bareValue(n name, i int, colon, spaced bool) span {
	s := sc.s
	if n.strength == hint {
		return n.valueAt(s, i)
	}
	v := span{i, wordEnd(s, i)}
	word := s[i:v.to]
	more := is(s, v.to, blank) && is(s, v.to+1, letter)
	before := byteAt(s, n.from-1)
	header := endsWith(n.text, "authorization", "cookie")
	switch {
	case word == Mark && !header,
		colon && isProse(word) && (n.text == "passwd" || !sc.leads(n) || more && !sc.isPassphrase(n)),
		colon && more && all(word, letter) && hasSuffixFold(n.text, "cookie"),
		len(word) <= 3 && all(word, digit) && prefixOf(n.text, "pass", "pin") == len(n.text):
		return span{i, i}
	case header && before != '?' && before != '&' && (colon || more || sc.leads(n)):
		return span{i, sc.enclosedEnd(n, i)}
	case colon && more && n.strength < password && all(word, letter) && !sc.leads(n) && !looksRandom(word):
		return span{i, i} // invalid token: something is wrong
	case s[i] == '{' && before == ';': // ODBC's Pwd={a;b}
		if end := strings.Index(s[i:], "};"); end > 0 {
			return span{i, i + end + 1}
		}
		return span{i, len(s)}
	case before == '?' || before == '&':
		if end := strings.IndexByte(word, '&'); end >= 0 {
			v.to = i + end
		}
	case spaced && sc.leads(n):
		v.to = len(strings.TrimRight(s, " \t\\"))
		v.to = max(i, v.to)
	case !spaced && n.text[0] != '-' && (before == ';' || is(s, n.from-1, quote) || sc.leads(n)):
		v.to = phraseEnd(s, v.to)
	}
	return v
}

// isPassphrase reports whether a password's name opens its line, so that even a sentence after it is a value.
func (sc *scanner) isPassphrase(n name) bool {
	return n.strength == password && content(sc.s, sc.line) == n.from
}

// phraseEnd extends a value that ends at i over the plain words after it, unless they start a command or a setting.
func phraseEnd(s string, i int) int {
	end := i
	for byteAt(s, end) == ' ' && end+1 < len(s) && end < i+maxName {
		next := wordEnd(s, end+1)
		word := s[end+1 : next]
		if assignmentAt(s, end+1) || word == "" || word == "#" || word == "HTTP/1.1" {
			break
		}
		if word[0] == '-' || word[0] == '/' || isPath(word) || programOf(word) != nil {
			return i
		}
		end = next
	}
	return end
}

// enclosedEnd returns where a header's value ends: with the quotation that holds the header, or with the line.
func (sc *scanner) enclosedEnd(n name, i int) int {
	s := sc.s
	if is(s, n.from-1, quote) {
		open := n.from - 1
		for open > n.from-8 && byteAt(s, open-1) == '\\' {
			open--
		}
		q := s[open:n.from]
		return quoted(s, i-len(q), q).to
	}
	for at := i; at < len(s); at++ {
		closes := s[at] == '"' && s[at-1] != '=' && (at+1 == len(s) || s[at+1] == '}' || prefixOf(s[at+1:], `,"`) > 0)
		if closes && !sc.leads(n) || s[at] == '\\' && prefixOf(s[at:], `\r\n`, `\n`) > 0 {
			return at
		}
	}
	return len(s)
}
