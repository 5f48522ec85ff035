package redact

import "strings"

// A name is one that marks its value as secret, with its place in the line.
type name struct {
	span
	text     string
	strength strength
}

// setting reads the name around a keyword, and masks the value that any syntax ties to it.
func (sc *scanner) setting(at int) int {
	s := sc.s
	from, to := min(at, wordStart(s, skipBack(s, at, nameByte))), skip(s, at, nameByte)
	n := name{span{from, to}, s[from:to], classify(s[from:to])}
	if n.strength <= hint {
		n.strength = max(n.strength, strengthInPlace(s[:from], n.text))
	}
	if n.strength == plain {
		return to
	}
	i := skipColour(s, to)
	q := quoteAt(s, i)
	i += len(q)
	if byteAt(s, i) == ']' && (q != "" || byteAt(s, from-1) == '[') { // config['password'], user[password]
		i++
	} else if byteAt(s, from-1) == ' ' && prefixOf(s[i:], " for ") > 0 && n.strength == password {
		sc.promptAnswer(i + len(" for "))
	}
	i += prefixOf(s[i:], "%5d")
	sep := skipGap(s, i)
	end := to
	switch c := byteAt(s, sep); {
	case c == '=' || c == ':' || prefixOf(s[sep:], "%3d", "?=", "+=") > 0 || q != "" && prefixOf(s[sep:], "%3a") > 0:
		end = sc.assignment(n, q != "", sep)
	case q != "":
		end = sc.afterQuotedName(n, sep)
	case c == '>' && sep == i || sc.isTag(n):
		end = sc.element(n, sep)
	case c == '<':
		end = sc.pairedValue(n, sep)
	case c == '(' && sep == i && quoteAt(s, sep+1) != "" && n.strength == password: // setPassword("v")
		end = sc.value(n, sep+1)
	case sep == len(s):
		sc.pairedValue(n, sep)
	case sep > i:
		end = sc.directive(n, sep)
	}
	// What was taken for a value may end in another name, whose own value lies beyond it.
	return max(to, end-maxName)
}

// strengthInPlace rates a vague name by what comes before it: "API key", or the start of a query's parameter.
func strengthInPlace(before, text string) strength {
	named := func(names ...string) bool { return prefixOf(text, names...) == len(text) }
	switch c := byteAt(before, len(before)-1); {
	case (c == '?' || c == '&') && named("key", "auth", "sig"),
		c == ' ' && named("key") && endsWith(before, "api ", "secret ", "access ", "license ", "encryption ", "unseal "):
		return credential
	case (c == '?' || c == '&') && named("code"):
		return hint
	}
	return plain
}

// value masks the word or quotation at i, and returns its end.
func (sc *scanner) value(n name, i int) int {
	v := n.valueAt(sc.s, i)
	sc.maskValue(v, n.strength)
	return v.to
}

// valueAt returns the value at i. A hint's is read only as far as it could be a generated secret,
// since a value that stays may hold settings of its own.
func (n name) valueAt(s string, i int) span {
	if n.strength > hint {
		return shellValue(s, i)
	}
	i += len(quoteAt(s, i))
	end := i
	for is(s, end, nameByte|plusSlash) || end < i+maxName && prefixOf(s[end:], "%2b", "%2f", "~") > 0 {
		end++
	}
	if end-i < shortestRandom || assignmentAt(s, i) && is(s, end+1, alnum) {
		return span{i, i}
	}
	for byteAt(s, end) == '=' {
		end++
	}
	if !looksRandom(s[i:end]) {
		return span{i, i}
	}
	return span{i, end}
}

// leads reports whether the name is the first thing in its statement, as in a configuration file.
func (sc *scanner) leads(n name) bool {
	before := sc.s[max(sc.line.from, n.from-maxName):n.from]
	before = strings.TrimLeft(strings.TrimSuffix(before, "export "), " \t+-#;<>\ufeff")
	return before == "" || strings.HasSuffix(strings.TrimRight(before, " \t"), "]:")
}

// afterQuotedName handles define('NAME', 'v'), ["--password", "v"] and name="password" value="v".
func (sc *scanner) afterQuotedName(n name, i int) int {
	s := sc.s
	if end := sc.pairedValue(n, i); end > i {
		return end
	}
	opener := strings.TrimRight(s[max(sc.line.from, n.from-16):n.from], "\\\"' ")
	switch next := skip(s, i+1, blank); {
	case byteAt(s, i) == ',' && quoteAt(s, next) != "" && (n.text[0] == '-' || strings.HasSuffix(opener, "(")):
		if byteAt(s, next+len(quoteAt(s, next))) != '-' {
			return sc.value(n, next)
		}
	case byteAt(s, i) == '>':
		return sc.element(n, i)
	case quoteAt(s, i) != "" && is(s, i-1, blank) && (n.text[0] == '-' || sc.leads(name{span: span{from: max(sc.line.from, n.from-1)}})):
		return sc.value(n, i)
	}
	return i
}

// isTag reports whether the name opens an XML element, with or without a namespace.
func (sc *scanner) isTag(n name) bool {
	i := n.from
	if byteAt(sc.s, i-1) == ':' {
		i = skipBack(sc.s, i-1, alnum)
	}
	return byteAt(sc.s, i-1) == '<'
}

// element masks the content of an XML element, from i inside its start tag.
func (sc *scanner) element(n name, i int) int {
	s := sc.s
	tag := strings.IndexByte(s[i:min(len(s), i+maxName)], '>')
	if tag < 0 || byteAt(s, n.from-1) == '/' || s[i+tag-1] == '/' {
		return sc.pairedValue(n, i)
	}
	from := i + tag + 1
	if from == len(s) {
		sc.openValue(n, from)
		return from
	}
	from += prefixOf(s[from:], "<value>")
	stop := "</"
	if cdata := prefixOf(s[from:], "<![cdata["); cdata > 0 {
		from, stop = from+cdata, "]]>"
	} else if byteAt(s, from) == '<' {
		return from
	}
	length := strings.Index(s[from:min(len(s), from+Context)], stop)
	if length < 0 {
		if is(s, from, closer|quote) { // usage: login <password> [host]
			return from
		}
		return sc.value(n, from)
	}
	sc.maskValue(span{from, from + length}, n.strength)
	return from + length
}
