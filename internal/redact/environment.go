package redact

import "strings"

// environment masks every value of a unit's Environment= or a core dump's COREDUMP_ENVIRON, and keeps the names.
func (sc *scanner) environment(at, after int) int {
	if sc.s[after-1] != '=' {
		return sc.dumpedEnvironment(after)
	}
	if !strings.HasPrefix(sc.s[at:], "Environment=") && !strings.HasSuffix(sc.s[:at], "--") {
		return after
	}
	for line, n := sc.line, 0; n < maxContinued; n++ {
		s := sc.text[:line.to]
		sc.variables(strings.TrimSuffix(s, `\`), after, n > 0)
		if !strings.HasSuffix(s, `\`) || !sc.follow(&line) {
			break
		}
		after = line.from
	}
	return len(sc.s)
}

// variables masks the values of the assignments in s from i. Once one is seen, a stray word is part of a value.
func (sc *scanner) variables(s string, i int, seen bool) {
	for i = skip(s, i, blank); i < len(s); i = skip(s, i, blank) {
		q := quoteAt(s, i)
		v := span{i, until(s, i, blank)}
		if q != "" {
			v = quoted(s, i, q)
		}
		switch eq := skip(s[:v.to], v.from, nameByte); {
		case eq < v.to && s[eq] == '=':
			seen = true
			if v.from = eq + 1; q == "" {
				v.to = escapedWordEnd(s, v.from)
				if q = quoteAt(s, v.from); q != "" && v.to-v.from >= 2*len(q) && strings.HasSuffix(s[:v.to], q) {
					v = span{v.from + len(q), v.to - len(q)}
				} else {
					q = ""
				}
			}
		case !seen:
			return // Environment=production
		}
		sc.mask(v.from, v.to)
		i = v.to + len(q)
	}
}

// escapedWordEnd returns the end of a word whose blanks may be quoted or escaped.
func escapedWordEnd(s string, i int) int {
	for i < len(s) && !is(s, i, blank) {
		if q := quoteAt(s, i); q != "" {
			i = quoted(s, i, q).to + len(q)
		} else if s[i] == '\\' {
			i += 2
		} else {
			i++
		}
	}
	return min(i, len(s))
}

// dumpedEnvironment handles one variable a line, where the line breaks are real or escaped.
func (sc *scanner) dumpedEnvironment(i int) int {
	s := sc.s
	i = skip(s, i+len(quoteAt(s, i)), blank)
	if c := byteAt(s, i); c != '=' && c != ':' {
		return i
	}
	i = skip(s, i+1, blank)
	q := quoteAt(s, i)
	v := span{i, len(s)}
	if q != "" {
		v = quoted(s, i, q)
	}
	at := v.from
	for entry := range strings.SplitSeq(s[v.from:v.to], `\n`) {
		sc.variable(at, at+len(entry))
		at += len(entry) + len(`\n`)
	}
	for line := sc.line; q == "" && sc.follow(&line); {
		from := skip(sc.text[:line.to], line.from, blank)
		if from == line.to || prefixOf(sc.text[from:line.to], "coredump_", "message=", "__") > 0 {
			break
		}
		sc.variable(from, line.to)
	}
	return v.to
}

// variable masks the value of the NAME=value in text[from:to], or all of it when there is no name.
func (sc *scanner) variable(from, to int) {
	if eq := skip(sc.text[:to], from, nameByte); eq < to && sc.text[eq] == '=' {
		from = eq + 1
	}
	sc.mask(from, to)
}

// isVariable reports whether a line looks like one variable of an environment, and not like a logfmt record.
func isVariable(line string) bool {
	eq := skip(line, 0, letter|dash|digit)
	return eq > 0 && byteAt(line, eq) == '=' && (!is(line, 0, lower) || !strings.Contains(line, " "))
}
