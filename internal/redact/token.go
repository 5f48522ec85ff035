package redact

import "strings"

// token masks a vendor's token: its prefix, from at to body, and at least so many characters more.
func (sc *scanner) token(at, body, least int) int {
	s := sc.s
	if !startsWord(s, at) {
		return at
	}
	members := alnum | dash
	if prefix := s[at:body]; strings.Contains(prefix, ".") || prefix == "xoxe" {
		members |= dot
	} else if prefixOf(prefix, "ls0t", "glc_", "sntrys_", "ops_") > 0 {
		members |= plusSlash
	}
	end := skipBack(s, skip(s, body, members), dot)
	if end-body < least {
		return at
	}
	// A short prefix also starts ordinary names, such as npm_config_cache and sk-ssh-ed25519.
	text := s[body:end]
	longest := 0
	for i := 0; i < len(text); i++ {
		run := skip(text, i, alnum)
		longest, i = max(longest, run-i), run
	}
	if (s[at:body] == "key-" || s[at:body] == "md5") && (len(text) != 32 || !all(text, alnum)) || longest < 16 && (!contains(text, digit) || !contains(text, upper) && s[at] != 'x') {
		return end
	}
	for n := 0; n < 2 && byteAt(s, end) == '='; n++ {
		end++
	}
	sc.mask(at, end)
	return end
}

// jwt masks a signed or encrypted web token: three or five parts, of which the first is JSON in base64.
func (sc *scanner) jwt(at int) int {
	end := at
	for is(sc.s, end, nameByte) || byteAt(sc.s, end) == '=' {
		end++
	}
	text := sc.s[at:end]
	if dot := strings.IndexByte(text, '.'); dot >= 10 && len(text)-dot > 10 || strings.HasPrefix(text, "eyJrIjoi") { // Grafana's keys
		sc.mask(at, at+len(strings.TrimRight(text, ".")))
	}
	return end
}

// telegram masks the part of a bot's token after its number, given the position of the colon.
func (sc *scanner) telegram(at int) int {
	end := skip(sc.s, at+1, alnum|dash)
	if at-skipBack(sc.s, at, digit) >= 5 && end-at > 30 {
		sc.mask(at+1, end)
	}
	return end
}

// hash masks a password hash in crypt's, PHC's, Django's, PostgreSQL's or LDAP's form.
func (sc *scanner) hash(at, body int) int {
	s := sc.s
	colons := s[at] == 'S' || s[at] == 'p'
	end := body
	for is(s, end, nameByte|plusSlash) || strings.IndexByte("$=", byteAt(s, end)) >= 0 ||
		is(s, end+1, base64) && (s[end] == ',' && byteAt(s, end+2) == '=' || s[end] == ':' && colons || s[end] == '}' && s[at] == '{') ||
		byteAt(s, end) == '\\' && byteAt(s, end+1) == '$' {
		end++
	}
	if end-body >= 13 && (s[at] != 'S' || strings.Contains(s[at:end], "$")) && !is(s, at-1, letter) || end-body >= 40 {
		sc.mask(at, end)
	}
	return end
}

// authScheme masks what follows "Bearer" or "Basic" where no header's name announces it.
func (sc *scanner) authScheme(at, i int) int {
	end := skip(sc.s, i, nameByte|plusSlash)
	for byteAt(sc.s, end) == '=' {
		end++
	}
	word := sc.s[i:end]
	padded := len(word) >= 8 && len(word)%4 == 0 && strings.HasSuffix(word, "=") && contains(word, upper)
	if padded || looksRandom(word) || hasPrefixFold(sc.s[at:], "bearer") && looksChosen(word) {
		sc.mask(i, end)
	}
	return i
}

// identifiedBy masks the password or hash in SQL's IDENTIFIED [WITH plugin] BY|AS [PASSWORD] 'v'.
func (sc *scanner) identifiedBy(i int) int {
	s := sc.s
	shouted := is(s, i-2, upper)
	if n := prefixOf(s[i:], "with ", "via "); n > 0 {
		i = skip(s, until(s[:min(len(s), i+maxName)], i+n, blank), blank)
	}
	n := prefixOf(s[i:], "by password ", "by values ", "by ", "as ", "using ")
	if n == 0 {
		return i
	}
	i = skip(s, i+n, blank)
	v := shellValue(s, i)
	// Oracle takes the password bare, but "identified by" is English too.
	if v.from > i && (shouted || hasSuffixFold(strings.TrimRight(s[:i], " "), "by") || looksChosen(s[v.from:v.to])) ||
		shouted && !isProse(s[v.from:v.to]) || byteAt(s, v.to) == ';' {
		sc.mask(v.from, v.to)
	}
	return v.to
}
