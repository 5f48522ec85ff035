package redact

import "strings"

// quoteAt returns the quotation mark at i with whatever escapes it, such as \" in JSON inside JSON, or "".
func quoteAt(s string, i int) string {
	j := i
	for j < i+15 && byteAt(s, j) == '\\' {
		j++
	}
	if is(s, j, quote) {
		return s[i : j+1]
	}
	if c := byteAt(s, i); c == '\\' || c == '&' || c == '%' {
		return s[i : i+prefixOf(s[i:], `\x22`, "&quot;", "%22")]
	}
	return ""
}

// quoted returns the text inside the quotation that q opens at i. An unclosed one runs to the end of s.
func quoted(s string, i int, q string) span {
	from := i + len(q)
	for at := from; ; at += len(q) {
		n := strings.Index(s[at:], q)
		if n < 0 {
			return span{from, len(s)}
		}
		at += n
		escapes := 0
		for at-escapes > from && s[at-escapes-1] == '\\' {
			escapes++
		}
		switch {
		case escapes%(2*len(q)) != 0:
		case at > from && strings.HasPrefix(s[at+len(q):], q) && is(s, at+2*len(q), alnum): // SQL and YAML double it
			at += len(q)
		default:
			return span{from, at}
		}
	}
}

// assignmentAt reports whether a name and "=" start at i.
func assignmentAt(s string, i int) bool {
	end := skip(s[:min(len(s), i+maxName)], i, nameByte)
	return is(s, i, letter|dash) && byteAt(s, end) == '=' && byteAt(s, end+1) != '='
}

// wordEnd returns where the unquoted value at from ends. Punctuation ends it only where something else plainly starts.
func wordEnd(s string, from int) int {
	depth := 0
	for i := from; i < len(s); i++ {
		ends := func(next int) bool { return next >= len(s) || is(s, next, closer|quote) || s[next] == '\\' }
		switch s[i] {
		case ' ', '\t', 0, 0x1b:
			return i
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			if depth--; depth < 0 && ends(i+1) {
				return i
			}
		case '&', ';', ',':
			if i+1 == len(s) || is(s, i+1, blank|quote) || assignmentAt(s, i+1) || prefixOf(s[i:], "&amp;", "&& ") > 0 {
				return i
			}
		case '"', '\'', '`':
			if ends(i+1) || s[i+1] == '/' {
				return i
			}
		case '<':
			if byteAt(s, i+1) == '/' {
				return i
			}
		case '\\', '#':
			q := quoteAt(s, i)
			if q != "" && ends(i+len(q)) || colourAt(s, i) > 0 || s[i:] == `\` ||
				strings.HasPrefix(s[i:], `\n`) && (ends(i+2) || assignmentAt(s, i+2)) {
				return i
			}
			if s[i] == '\\' && byteAt(s, i+1) == ' ' {
				i++
			}
		}
	}
	return len(s)
}

// shellValue returns the value at i: the inside of a quotation, or a word.
func shellValue(s string, i int) span {
	if byteAt(s, i) == '$' && byteAt(s, i+1) == '\'' {
		i++
	}
	q := quoteAt(s, i)
	if q == "" {
		return span{i, wordEnd(s, i)}
	}
	v := quoted(s, i, q)
	// A shell joins 'it'\''s' and "a"b into one word.
	for v.to < len(s) {
		next := v.to + len(q)
		switch {
		case prefixOf(s[next:], `\''`, `"'"'`) > 0:
			v.to = quoted(s, next+prefixOf(s[next:], `\''`, `"'"'`)-1, q).to
		case is(s, next, alnum):
			return span{v.from, wordEnd(s, next)}
		default:
			return v
		}
	}
	return v
}

// harmless reports whether a value under a secret name only switches something, or says where the secret is.
func harmless(v string) bool {
	if v == "" || v == Mark || roleOf(v)&literal != 0 || strings.Trim(v, "*") == "" {
		return true
	}
	switch v[0] {
	case '$':
		if name, ok := strings.CutPrefix(v, "${"); ok {
			return strings.HasSuffix(name, "}") && all(name[:len(name)-1], nameByte)
		}
		return is(v, 1, upper) && all(v[1:], upper|dash) || prefixOf(v, "$(", "$dir/") > 0
	case '{':
		return v == "{}" || strings.HasPrefix(v, "{{ ") && strings.HasSuffix(v, "}}")
	case '<', '(', '[':
		return v == "[]" || len(v) > 2 && is(v, len(v)-1, closer) && roleOf(v[1:len(v)-1])&literal != 0
	}
	return isPath(v)
}

func isPath(v string) bool {
	return prefixOf(v, "/etc/", "/run/", "/var/", "/usr/", "/home/", "/root/", "/opt/", "/srv/", "/tmp/", "/mnt/", "/dev/",
		"/data/", "/app/", "./", "../", "~/", "file:/") > 0 && !contains(v, blank)
}

const shortestRandom = 16

// looksRandom reports whether v could be a generated secret, and is not a word, a path, a fingerprint or a UUID.
func looksRandom(v string) bool {
	v = strings.TrimRight(v, "=")
	if len(v) < shortestRandom || !contains(v, letter) || isPath(v) || len(v) == 36 && strings.Count(v, "-") == 4 && all(v, hexDigit|dash) {
		return false
	}
	changes := 0
	for i := range len(v) {
		if !is(v, i, nameByte|plusSlash) && v[i] != '%' && v[i] != '~' {
			return false
		}
		if is(v, i, digit) && is(v, i+1, letter) || is(v, i, letter) && is(v, i+1, digit) || is(v, i, lower) && is(v, i+1, upper) {
			changes++
		}
	}
	return changes*6 >= len(v) && (contains(v, digit) || changes*4 >= len(v))
}

// looksChosen reports whether a word in a sentence looks like a password that someone made up.
func looksChosen(v string) bool {
	return len(v) >= 6 && contains(v, letter) && contains(v, digit) && !strings.ContainsAny(v, "=[(") && v[0] != '/' && v[0] != '-' &&
		!strings.HasSuffix(v, ":") || looksRandom(v)
}

// isProse reports whether a word is one that messages use.
func isProse(word string) bool {
	return roleOf(strings.TrimRight(word, ".,:;!?"))&(prose|literal) != 0
}

// maskValue masks v unless the name's strength or the value itself shows it harmless.
func (sc *scanner) maskValue(v span, s strength) {
	if text := sc.text[v.from:v.to]; !harmless(text) && (s > hint || looksRandom(text)) {
		sc.mask(v.from, v.to)
	}
}
