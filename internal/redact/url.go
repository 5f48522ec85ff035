package redact

import "strings"

// userInfo masks the password in scheme://user:password@host, from the start of the user at i.
func (sc *scanner) userInfo(i int) int {
	s := sc.s
	colonText, atText := ":", "@"
	if s[i-1] != '/' {
		colonText, atText = "%3A", "%40"
	}
	end := i
	for end < len(s) && !is(s, end, urlStopper) && (s[end] != ':' || !strings.HasPrefix(s[end:], "://")) {
		end++
	}
	url := s[i:end]
	at := strings.Index(url, atText)
	if at < 0 {
		return end
	}
	// A password may hold "@" and "/" that nobody escaped, so it runs to the last "@" before the path.
	colon := strings.Index(url, colonText)
	if colon > at { // the user may be a mail address
		if next := strings.Index(url[colon:], atText); next > 0 && !strings.ContainsAny(url[at:colon], "/,") {
			at = colon + next
		}
	}
	host := url[at:]
	stops := "?,"
	if endsWith(s[:i], "http://", "https://") { // where paths hold "@" too
		stops = "/?,"
	}
	if path := strings.IndexAny(host, stops); path >= 0 {
		host = host[:path]
	}
	at += strings.LastIndex(host, atText)
	if colon < 0 || colon > at {
		if user := url[:at]; looksRandom(user) && !strings.Contains(user, "/") {
			sc.mask(i, i+at)
		}
		return i + at
	}
	from := colon + len(colonText)
	port := skip(url, from, digit)
	isPort := port > from && port-from <= 5 && strings.IndexByte("/?", byteAt(url, port)) >= 0
	if !isPort && !strings.ContainsAny(url[:colon], "/[?") && !strings.Contains(url[:at], ";user") {
		if v := url[from:at]; !strings.HasPrefix(v, "${") || !harmless(v) {
			sc.mask(i+from, i+at)
		}
	}
	return i + at
}

// dsn masks the password in Go's user:password@tcp(host), given the position of the "@".
func (sc *scanner) dsn(at int) int {
	from := at
	for from > max(sc.line.from, sc.done[ruleDSN]) && !is(sc.s, from-1, blank|quote) {
		from--
	}
	if colon := strings.IndexByte(sc.s[from:at], ':'); colon >= 0 && !strings.HasPrefix(sc.s[from+colon:], "://") {
		sc.mask(from+colon+1, at)
	}
	return at + 1
}

// oracleLogin masks the password in user/password@host, which starts at i.
func (sc *scanner) oracleLogin(i int) int {
	end := until(sc.s, i, blank)
	slash := skip(sc.s, i, nameByte)
	if at := strings.LastIndexByte(sc.s[slash:end], '@'); at > 0 && sc.s[slash] == '/' {
		sc.mask(slash+1, slash+at)
	}
	return end
}

// pgpass masks the last field of a line of the form host:port:database:user:password.
func (sc *scanner) pgpass() int {
	s := sc.s
	i := sc.line.from
	for field := range 4 {
		end := skip(s, i+prefixOf(s[i:], "*"), nameByte|plusSlash)
		if port := s[i:end]; end == i || byteAt(s, end) != ':' || field == 1 && port != "*" && (len(port) != 4 || !all(port, digit)) ||
			field == 3 && all(port, hexDigit) { // shadow's numbers, or an IPv6 address
			return len(s)
		}
		i = end + 1
	}
	sc.maskValue(span{i, len(s)}, password)
	return len(s)
}

// mailLogin masks the password in Postfix's "[relay]:587 user:password", from the port's end at i.
func (sc *scanner) mailLogin(i int) int {
	s := sc.s
	if from := skip(s, i, blank); from > i && s[sc.line.from] == '[' {
		i = until(s, from, blank)
		if colon := strings.IndexByte(s[from:i], ':'); colon > 0 && i == len(s) {
			sc.mask(from+colon+1, i)
		}
	}
	return i
}

// webhook masks the path of a URL that is itself the credential.
func (sc *scanner) webhook(i int) int {
	i += prefixOf(sc.s[i:], "services/", "workflows/", "triggers/")
	end := i
	for is(sc.s, end, nameByte|plusSlash) || byteAt(sc.s, end) == '@' {
		end++
	}
	if end-i >= 20 {
		sc.mask(i, end)
	}
	return end
}
