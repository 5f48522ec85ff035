package stamp

import "bytes"

// envelope reads what CRI and syslog put between their time and a program's own line.
func (p *Parser) envelope(h *Head, b []byte, i int, s style) bool {
	if s != isoStyle && s != syslogStyle || at(b, i) != ' ' {
		return false
	}
	i++
	if (has(b, i, "stdout ") || has(b, i, "stderr ")) && at(b, i+8) <= ' ' {
		p.unwrap(h, b, min(i+len("stdout F "), len(b)))
		return true
	}
	hostEnd := wordEnd(b, i)
	if at(b, hostEnd) != ' ' || hostEnd == i || b[i] == '[' || b[hostEnd-1] == ':' || Named(b[i:hostEnd]) != None {
		return false
	}
	tag := hostEnd + 1
	end := wordEnd(b, tag)
	if dot := bytes.IndexByte(b[tag:end], '.'); dot > 0 && s == syslogStyle { // BusyBox: daemon.err
		if h.Level = Named(b[tag+dot+1 : end]); h.Level != None {
			tag = skipBlanks(b, end)
			end = wordEnd(b, tag)
		}
	}
	if end == tag || b[end-1] != ':' || Named(b[tag:end-1]) != None {
		if s == syslogStyle {
			p.unwrap(h, b, tag)
		}
		return s == syslogStyle
	}
	h.Program = Span{tag, end - 1}
	if n := bytes.IndexByte(b[tag:end], '['); n >= 0 {
		h.Program.To = tag + n
	}
	p.unwrap(h, b, min(end+1, len(b)))
	return true
}

// priority reads a syslog line as it is sent: "<34>" and then RFC 3164 or RFC 5424.
func (p *Parser) priority(h *Head, b []byte, i int) bool {
	end := skipDigits(b, i+1)
	if end == i+1 || end > i+4 || at(b, end) != '>' || end+1 == len(b) {
		return false
	}
	level := FromPriority(number(b[i+1 : end]))
	if i = end + 1; !has(b, i, "1 ") {
		if !p.stamped(h, b, i, false) {
			p.unwrap(h, b, i)
		}
		if h.Level == None {
			h.Level = level
		}
		return true
	}
	h.Level = level
	h.Time, _, _ = p.moment(b, i+2)
	const program, structuredData = 3, 6
	for field := 1; field <= structuredData; field++ {
		if i = skipBlanks(b, wordEnd(b, i)); field == program && at(b, i) != '-' {
			h.Program = Span{i, wordEnd(b, i)}
		}
	}
	if at(b, i) == '-' {
		i++
	}
	for at(b, i) == '[' {
		for ; i < len(b) && b[i] != ']'; i++ {
			if b[i] == '"' {
				i = stringEnd(b, i+1)
			}
		}
		i++
	}
	if i = min(i+1, len(b)); has(b, i, "\ufeff") {
		i += len("\ufeff")
	}
	p.unwrap(h, b, i)
	if i == len(b) {
		h.Kind = Start
	}
	return true
}
