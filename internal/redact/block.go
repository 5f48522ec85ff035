package redact

import "strings"

// This file holds values that go on over the following lines. Rules read forwards from the name, at most Context
// bytes, and only over lines that continue the one before. So Window, which first steps back over such lines,
// gives a line the same result wherever its page starts.

// continues reports whether line may be part of a value that starts on prev or above it.
func continues(prev, line string) bool {
	if line == "" || line[0] == ' ' || prefixOf(line, "+ ", "- ", "value", "<value>", "<string>") > 0 || isVariable(line) {
		return true
	}
	prev = strings.TrimRight(prev, " \t")
	if c := byteAt(prev, len(prev)-1); c == '\\' || c == ':' || c == '=' || c == '>' {
		return true
	}
	return endsWith(prev, `"""`, `'''`) || line[0] == '\t' && prefixOf(strings.TrimLeft(line, "\t"), `"value"`, "value") > 0
}

// statementStart steps back from the line at from to the first line that could hold its name.
func statementStart(text string, from int) int {
	at, line := from, text[from:lineEnd(text, from)]
	for at > 0 {
		// Most lines stand alone, which the end of the one before shows without finding its start.
		if !continues(strings.TrimRight(text[max(0, at-maxName):at-1], "\r"), line) {
			break
		}
		prev := lineBefore(text, at)
		if prev.from <= from-Context {
			break
		}
		at, line = prev.from, text[prev.from:prev.to]
	}
	return at
}

// follow moves line to the next one, if that continues it within reach of the current line.
func (sc *scanner) follow(line *span) bool {
	from := nextLine(sc.text, line.to)
	if from == len(sc.text) || from-sc.line.from >= Context {
		return false
	}
	next := span{from, lineEnd(sc.text, from)}
	if !continues(sc.text[line.from:line.to], sc.text[next.from:next.to]) {
		return false
	}
	*line = next
	return true
}

// content returns where a line's text starts, after a diff's sign, indentation and a list's dash.
func content(s string, line span) int {
	s = s[:line.to]
	i := line.from
	if prefixOf(s[i:], "+ ", "- ") > 0 {
		i++
	}
	i = skip(s, i, blank)
	return i + prefixOf(s[i:], "- ")
}

// openValue masks a value that starts at i, if it lies on the following lines, and reports whether it does.
func (sc *scanner) openValue(n name, i int) bool {
	rest := sc.s[i:]
	if len(rest) > maxName {
		return false
	}
	rest, _, _ = strings.Cut(rest, " #")
	switch rest = strings.TrimRight(rest, " \t"); {
	case rest == "" && i == len(sc.s), rest == "[":
		sc.block(n, false)
	case rest == `"""` || rest == `'''`:
		sc.block(n, true)
	case rest == `\`:
		sc.continuation()
	case strings.Trim(strings.TrimPrefix(strings.TrimPrefix(rest, "!vault "), "!!binary "), "+-123456789") == "|",
		strings.TrimRight(rest, "+-123456789") == ">":
		sc.block(n, true)
	default:
		if q := quoteAt(rest, 0); q != "" && quoted(rest, 0, q).to == len(rest) && !is(sc.s, n.from-1, quote) && sc.leads(n) {
			sc.block(n, true) // an unclosed quotation
		}
		return false
	}
	return true
}

// block masks the lines indented below the current one. Unless they are text, it stops at a nested setting.
func (sc *scanner) block(n name, isText bool) {
	depth := content(sc.text, sc.line) - sc.line.from
	for line, first := sc.line, true; sc.follow(&line); {
		s := sc.text[:line.to]
		i := content(s, line)
		if i == len(s) {
			continue
		}
		q := quoteAt(s, i)
		if i-line.from <= depth && (!first || q == "" && !endsWith(sc.s, `"""`, `'''`)) {
			return
		}
		first = false
		v := span{i, len(s)}
		if !isText {
			if sc.labelledValue(n, s, i) > i {
				continue
			}
			if q != "" {
				v = quoted(s, i, q)
			}
			key := skip(s, i, nameByte)
			if q != "" {
				key = skip(s, v.to+len(q), blank)
			}
			if c := byteAt(s, key); c == ':' && (q != "" || !is(s, key+1, alnum)) || c == '=' && is(s, key+1, alnum|quote) ||
				strings.IndexByte("<{]#", s[i]) >= 0 || q == "" && isProse(s[i:key]) {
				return
			}
		}
		if !strings.Contains(s[i:], "-----") && s[i:] != `"""` && s[i:] != `'''` {
			sc.maskValue(v, n.strength)
		}
	}
}

// maxContinued bounds the lines of one backslash continuation, each of which could start another.
const maxContinued = 64

// continuation masks the lines joined to the current one by backslashes, up to the next flag or setting.
func (sc *scanner) continuation() {
	line := sc.line
	for range maxContinued {
		if !strings.HasSuffix(sc.text[:line.to], `\`) || !sc.follow(&line) {
			return
		}
		s := strings.TrimRight(sc.text[:line.to], " \\")
		i := skip(s, line.from, blank)
		if byteAt(s, i) == '-' || i > line.from && assignmentAt(s, i) && is(s, i, upper) && !strings.HasSuffix(s, "=") {
			return
		}
		sc.mask(i, len(s))
	}
}

// pairedValue handles a name that is itself a value, with the secret beside it under the label "value":
// {"name": "DB_PASSWORD", "value": "v"} and its like in YAML and XML.
func (sc *scanner) pairedValue(n name, i int) int {
	s := sc.s
	label := skip(s, i+prefixOf(s[i:], ",", "</key>", "</name>", "</param-name>", ">"), blank)
	if end := sc.labelledValue(n, s, label); end > label {
		return end
	}
	if line := sc.line; label == len(s) && sc.follow(&line) {
		sc.labelledValue(n, sc.text[:line.to], content(sc.text, line))
	}
	return i
}

// labelledValue masks the value at i in s if it is labelled "value", and returns its end; otherwise i.
func (sc *scanner) labelledValue(n name, s string, i int) int {
	if tag := prefixOf(s[i:], "<value>", "<string>", "<param-value>"); tag > 0 {
		v := span{i + tag, len(s)}
		if end := strings.Index(s[v.from:], "</"); end >= 0 {
			v.to = v.from + end
		}
		sc.maskValue(v, n.strength)
		return v.to
	}
	q := quoteAt(s, i)
	if !hasPrefixFold(s[i+len(q):], "value") {
		return i
	}
	sep := skip(s, i+2*len(q)+len("value"), blank)
	if c := byteAt(s, sep); c != ':' && c != '=' {
		return i
	}
	from := skip(s, sep+1, blank)
	v := shellValue(s, from)
	if v.from == from && s[sep] == ':' && q == "" {
		v.to = len(s)
	}
	sc.maskValue(v, n.strength)
	return v.to
}
