package redact

import "strings"

// An armour is what the nearest BEGIN and END lines say about the text between them.
type armour uint8

const (
	unarmoured armour = iota
	public
	private
)

func isPrivateLabel(label string) bool {
	return strings.Contains(label, "PRIVATE") || strings.Contains(label, "Static key") || strings.Contains(label, "SECRET")
}

// A marker is a -----BEGIN label----- or an -----END label-----.
type marker struct {
	span
	begins bool
	armour armour
}

// findMarker returns the first marker in s from i. It probes every fourth byte, as a marker starts with four dashes.
func findMarker(s string, i int) (marker, bool) {
	for start := i; i < len(s); i += 4 {
		if s[i] != '-' || byteAt(s, i+1) != '-' && byteAt(s, i-1) != '-' {
			continue
		}
		from := i
		for from > max(start, i-4) && byteAt(s, from-1) == '-' {
			from--
		}
		for byteAt(s, i) == '-' {
			i++
		}
		label := s[i:min(len(s), i+48)]
		length := strings.Index(label, "----")
		if n := prefixOf(label, "begin ", "end ", " begin ", " end "); n > 0 && length > 0 && !strings.Contains(label[:length], "\n") {
			m := marker{span{from, i + length + 4 + prefixOf(s[i+length+4:], "-")}, n > len(" end "), private}
			for _, word := range [...]string{"CERTIFICATE", "PUBLIC", "PARAMETERS", "CRL", "SIGNATURE", "PKCS7"} {
				if strings.Contains(label[:length], word) {
					m.armour = public
				}
			}
			if isPrivateLabel(label[:length]) {
				m.armour = private
			} else if m.armour == private {
				m.armour = unarmoured
			}
			return m, true
		}
		i--
	}
	return marker{}, false
}

// armourAround judges v by the markers within Context of it. A sign of a private key on either side wins.
func armourAround(text string, v span) armour {
	found := unarmoured
	floor := max(0, v.from-Context)
	for m, ok := findMarker(text[floor:v.from], 0); ok; m, ok = findMarker(text[floor:v.from], m.to) {
		if found = unarmoured; m.begins {
			found = m.armour
		}
	}
	if m, ok := findMarker(text[v.to:min(len(text), v.to+Context)], 0); ok && !m.begins {
		found = max(found, m.armour)
	}
	return found
}

// privateKey masks the body that belongs to the marker whose label holds the keyword at at.
func (sc *scanner) privateKey(at int) int {
	s := sc.s
	floor := max(sc.line.from, sc.done[ruleArmour])
	m, ok := findMarker(s[:min(len(s), at+32)], max(floor, at-32))
	for ok && m.to <= at {
		m, ok = findMarker(s[:min(len(s), at+32)], m.to)
	}
	if !ok || m.from > at {
		return at
	}
	if !m.begins {
		sc.bodyBefore(floor, m.from)
		return m.to
	}
	if end, ok := findMarker(s, m.to); ok {
		if contains(s[m.to:end.from], alnum) {
			sc.mask(m.to, end.from)
		}
		return end.to
	}
	if run := wideRun(s, m.to, 16); run.to > run.from { // cut short
		sc.mask(m.to, len(s))
	}
	return sc.bodyAfter()
}

// bodyAfter masks the lines of the key that begins on the current line, and returns where they end.
func (sc *scanner) bodyAfter() int {
	if sc.paged {
		return len(sc.s)
	}
	text := sc.text
	end, closed := findMarker(text[:min(len(text), len(sc.s)+4*Context)], len(sc.s))
	closed = closed && !end.begins && end.armour == private
	done := len(sc.s)
	for at := nextLine(text, done); at < len(text); at = nextLine(text, done) {
		line := span{at, lineEnd(text, at)}
		if closed && line.to > end.from {
			break
		}
		s := text[at:line.to]
		if body, ok := bodyOf(text, line); ok {
			sc.mask(body.from, body.to)
		} else if header := strings.Contains(s, "Proc-Type:") || strings.Contains(s, "DEK-Info:") || strings.Contains(s, "Version:") ||
			strings.Contains(s, "Comment:") || strings.HasSuffix(strings.TrimSpace(s), ":"); header || !contains(s, alnum) || strings.Contains(s, Mark) {
			// not secret, and not the end
		} else if closed {
			sc.mask(content(text, line), line.to)
		} else {
			break
		}
		done = line.to
	}
	return done
}

// bodyBefore masks the body that ends at an END marker at i, whose BEGIN is cut off.
func (sc *scanner) bodyBefore(floor, i int) {
	if run := wideRun(sc.s[:i], floor, 16); run.to > run.from {
		sc.mask(run.from, i)
	}
	for at := sc.line.from; !sc.paged && floor == sc.line.from && at > sc.done[ruleArmour]; {
		line := lineBefore(sc.text, at)
		body, ok := bodyOf(sc.text, line)
		if !ok || line.from < sc.done[ruleArmour] {
			return
		}
		sc.mask(body.from, body.to)
		at = line.from
	}
}

// puttyKey masks the lines that follow Private-Lines.
func (sc *scanner) puttyKey() int {
	s := sc.s
	if run := wideRun(s, sc.line.from, 40); run.to > run.from { // the whole file on one line
		sc.mask(strings.Index(s[sc.line.from:], "Private-Lines:")+sc.line.from+len("Private-Lines:"), len(s))
	}
	return sc.bodyAfter()
}
