package redact

import "strings"

// wideRun returns the first run of at least width base64 bytes in s from i, or an empty span.
// It tests the far end of each possible run first, and so skips most of ordinary text.
func wideRun(s string, i, width int) span {
	for i+width <= len(s) {
		from := i + width
		for from > i && classes[s[from-1]]&base64 != 0 {
			from--
		}
		if from == i {
			return span{i, skip(s, i+width, base64)}
		}
		i = from
	}
	return span{}
}

// wrappedRun returns the first run in s from i that is as wide as a full line of a key, and set apart like one.
func wrappedRun(s string, i int) (span, bool) {
	for {
		run := wideRun(s, i, 64)
		if run.to == run.from {
			return run, false
		}
		i = run.to
		run.from = wordStart(s, run.from)
		width := run.to - run.from
		if width%2 == 1 && s[run.from] == '+' { // a diff's sign
			run.from, width = run.from+1, width-1
		}
		rest := s[run.to:]
		apart := skip(rest, 0, blank) == len(rest) || is(rest, 0, quote) || prefixOf(rest, `\`, "#01", "\x1b") > 0
		inWord := is(s, run.from-1, dash|dot) && is(s, run.from-2, alnum)
		if (width == 64 || width == 70 || width == 76) && apart && !inWord && mixedCase(s[run.from:run.to]) {
			return run, true
		}
	}
}

// mixedCase tells base64 from words, paths and hex.
func mixedCase(s string) bool {
	return count(s, upper)*8 >= len(s) && contains(s, lower) && !all(s, hexDigit)
}

// tailOf returns the base64 that ends a line, before padding and what a string literal or a logger adds.
func tailOf(text string, line span) span {
	s := text[line.from:line.to]
	if i := strings.Index(s[:min(len(s), 96)], `\n","stream"`); i >= 0 { // Docker's json-file
		s = s[:i]
	}
	end := len(s)
	for is(s, end-1, blank|quote) || byteAt(s, end-1) == ',' {
		end--
	}
	end = len(strings.TrimSuffix(s[:end], `\n`))
	from := end
	for from > end-2 && byteAt(s, from-1) == '=' {
		from--
	}
	from = skipBack(s, from, base64)
	if (end-from)%2 == 1 && s[from] == '+' {
		from++
	}
	if from > 0 && !is(s, from-1, blank|quote) && (from > 1 || s[0] != '-' && s[0] != '+' && s[0] != '=') {
		from = end
	}
	return span{line.from + from, line.from + end}
}

// standsAlone reports whether only indentation, a diff's or comment's sign or a syslog header comes before v.
func standsAlone(text string, line, v span) bool {
	before := text[line.from:v.from]
	return !contains(before, alnum) || strings.HasSuffix(strings.TrimRight(before, " "), "]:")
}

// bodyOf returns the part of a line that would be key material, if the line is next to a key's marker or body.
func bodyOf(text string, line span) (span, bool) {
	if run, ok := wrappedRun(text[:line.to], line.from); ok {
		return run, true
	}
	v := tailOf(text, line)
	return v, setApart(text, line, v)
}

// setApart reports whether the tail v of a line could be a whole message, and not the last word of one.
func setApart(text string, line, v span) bool {
	n := v.to - v.from
	afterHeader := n%2 == 0 && endsWith(text[line.from:v.from], ": ", "z ", " f ", `"`)
	return n > 0 && (n >= 24 || afterHeader || text[v.to-1] == '=' || standsAlone(text, line, v))
}

// mayBeKeyLine reports whether keyLine could need a line's neighbours.
func mayBeKeyLine(line string) bool {
	_, ok := bodyOf(line, span{0, lineEnd(line, 0)})
	return ok
}

// keyLine masks the line text[from:to] where it looks like a key's body, whether or not a marker is in sight.
func (sc *scanner) keyLine(from, to int) {
	text, line := sc.text, span{from, to}
	run, wrapped := wrappedRun(text[:to], from)
	for ok := wrapped; ok; run, ok = wrappedRun(text[:to], run.to) {
		if armourAround(text, run) != public {
			sc.mask(run.from, run.to)
			sc.lastPiece(text[:to], run.to)
		}
	}
	if wrapped {
		return
	}
	v := tailOf(text, line)
	body := text[v.from:v.to]
	if !setApart(text, line, v) {
		return
	}
	alone := standsAlone(text, line, v)
	switch {
	case alone && len(body) >= 16 && (len(body)%4 == 0 || len(body) >= 40) && mixedCase(body) && looksRandom(body):
		if armourAround(text, v) != public {
			sc.mask(v.from, v.to)
		}
	case alone && len(body) >= 16 && armourAround(text, v) == private:
		sc.mask(v.from, v.to)
	case sc.endsKey(line, v):
		sc.mask(v.from, v.to)
	}
}

// lastPiece masks the short piece that may follow a full one, ending at i, in a key written on one line.
func (sc *scanner) lastPiece(s string, i int) {
	if n := prefixOf(s[i:], `\n`, `\r\n`, `\\n`, "#012", "#015#012"); n > 0 {
		sc.mask(i+n, skip(s, i+n, base64))
	}
}

// endsKey reports whether v is the short last line of a key: an END marker follows, or a full line is right above it.
func (sc *scanner) endsKey(line, v span) bool {
	text := sc.text
	next := nextLine(text, line.to)
	after := text[:min(len(text), next+2*maxName)]
	if m, ok := findMarker(after[:lineEnd(after, next)], next); ok && !m.begins {
		return m.armour == private
	}
	prev := lineBefore(text, line.from)
	run, ok := wrappedRun(text[:prev.to], prev.from)
	shift := (run.from - prev.from) - (v.from - line.from)
	return ok && -2 <= shift && shift <= 2 && armourAround(text, v) != public
}
