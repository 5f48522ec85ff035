package stamp

import "bytes"

// fields reads what follows a stamp: process ids, threads and a logger's name, in any order, around a
// level. Without a level, all of it is the message.
func fields(h *Head, b []byte, i int) {
	const mostFields = 6
	i = skipSeparators(b, i)
	h.Message = Span{i, len(b)}
	var name Span
	for n := 0; n < mostFields && i < len(b); n++ {
		end := fieldEnd(b, i)
		if level, kind, rest := levelField(b, i, end, n == 0); rest > 0 {
			h.Level, h.Kind, h.Message.From = level, kind, skipContext(b, rest)
			if name.To > 0 {
				h.Program = name
			}
			return
		}
		if isLetter(b[i]) && bytes.IndexByte(b[i:end], '@') < 0 && bytes.IndexByte(b[i:end], '=') < 0 {
			if name.To > 0 {
				return // a second word: this is prose
			}
			name = Span{i, end}
		}
		i = skipSeparators(b, max(end, i+1))
	}
}

// fieldEnd keeps what is in brackets together.
func fieldEnd(b []byte, i int) int {
	if b[i] == '[' {
		const longest = 120
		if n := bytes.IndexByte(b[i:min(len(b), i+longest)], ']'); n >= 0 {
			if at(b, i+n+1) == '[' {
				return i + n + 1
			}
			i += n
		}
	}
	return wordEnd(b, i)
}

// levelField reads b[i:end] as a level, and returns where the line goes on, or 0.
func levelField(b []byte, i, end int, first bool) (level Level, kind Kind, rest int) {
	if c := b[i]; c == '[' || c == '<' || c == '(' {
		// The last word counts, for Apache's [proxy:error].
		to := end
		for to > i && !isLetter(b[to-1]) {
			to--
		}
		from := to
		for from > i && isLetter(b[from-1]) {
			from--
		}
		if from == i+1 || at(b, from-1) == ':' {
			if level = Named(b[from:to]); level != None {
				return level, Start, end
			} else if string(b[from:to]) == "System" { // MySQL
				return Notice, Start, end
			}
		}
		return None, Start, 0
	}
	if has(b, i, "level=") {
		i, first = i+len("level="), true
	}
	to := skipLetters(b, i)
	if to-i < 3 {
		// Monolog writes "channel.LEVEL:", and BusyBox "facility.level".
		return dottedLevel(b, to, end)
	}
	word, next := b[i:to], at(b, to)
	if has(b, to, ":  ") {
		switch string(word) { // PostgreSQL
		case "LOG":
			return Info, Start, to + 1
		case "FATAL": // ends one session, not the server
			return Error, Start, to + 1
		case "DETAIL", "HINT", "STATEMENT", "CONTEXT", "QUERY", "LOCATION":
			return None, More, to + 1
		}
	}
	if next == '.' {
		return dottedLevel(b, to, end)
	}
	shouted := isUpper(word[1]) && (next <= ' ' || next == ':' || next == '|' || next == '/')
	if shouted || first && (next == ':' || next == '\t' || at(b, i-1) == '=') {
		if level = Named(word); level != None {
			return level, Start, min(to+1, len(b))
		}
	}
	return None, Start, 0
}

func dottedLevel(b []byte, dot, end int) (Level, Kind, int) {
	if at(b, dot) == '.' && dot+3 < end && isUpper(b[dot+2]) && b[end-1] == ':' {
		if level := Named(b[dot+1 : end-1]); level != None {
			return level, Start, end
		}
	}
	return None, Start, 0
}

// skipContext passes what stands between a level and the message: [thread], Spring's "812 ---" and
// nginx's "812#812: *5".
func skipContext(b []byte, i int) int {
	for {
		if i = skipSeparators(b, i); i == len(b) {
			return i
		}
		var end int
		switch c := b[i]; {
		case c == '[':
			if end = fieldEnd(b, i); b[end-1] != ']' || end == len(b) {
				return i
			}
		case c == '*' && isDigit(at(b, i+1)):
			end = skipDigits(b, i+1)
		case isDigit(c):
			if end = skipDigits(b, i); at(b, end) == '#' {
				end = wordEnd(b, end)
			} else if !has(b, end, " --- ") {
				return i
			}
		default:
			return i
		}
		i = end
	}
}

// levelFirst reads a line that may start with its level, and may go on with its time.
func (p *Parser) levelFirst(h *Head, b []byte, i int) {
	if b[i] == '[' {
		// The kernel's seconds since boot cannot be dated.
		if end := skipDigits(b, skipBlanks(b, i+1)); at(b, end) == '.' && at(b, end+7) == ']' {
			h.Message.From = skipBlanks(b, end+8)
			return
		}
	}
	rest := i + len("E, ") // Ruby
	if !isUpper(b[i]) || !has(b, i+1, ", [") {
		if h.Level, h.Kind, rest = levelField(b, i, fieldEnd(b, i), true); rest == 0 {
			return
		}
	}
	for range 2 {
		if rest = skipSeparators(b, rest); rest == len(b) {
			return
		}
		h.Message.From = rest
		if level := h.Level; p.stamped(h, b, rest, true) {
			h.Level = max(level, h.Level)
			h.Message.From = skipContext(b, h.Message.From)
			return
		}
		if b[rest] != '[' {
			return
		}
		rest = fieldEnd(b, rest)
	}
}

// access reads the common log format, whatever comes before its time.
func (p *Parser) access(h *Head, b []byte, i int) bool {
	const within = 160
	n := bytes.IndexByte(b[i:min(len(b), i+within)], '[')
	if n < 1 || at(b, i+n+3) != '/' {
		return false
	}
	t, end, style := p.moment(b, i+n+1)
	if style == noStyle || at(b, end) != ']' {
		return false
	}
	h.Time, end = t, skipBlanks(b, end+1)
	if !request(h, b, end) {
		h.Message.From = end
	}
	return true
}

// request reads `"GET / HTTP/1.1" 200`, whose quotes are escaped in Docker's files.
func request(h *Head, b []byte, i int) bool {
	escaped := at(b, i) == '\\'
	if escaped {
		i++
	}
	if at(b, i) != '"' {
		return false
	}
	end := i + 1 + bytes.IndexByte(b[i+1:], '"')
	if !escaped {
		end = stringEnd(b, i+1)
	}
	status := two(b, end+2)
	if end == i || status < 10 || b[end+1] != ' ' || !isDigit(at(b, end+4)) || at(b, end+5) > ' ' {
		return false
	}
	h.Level, h.Kind, h.Message = fromStatus(status*10), Request, Span{i + 1, len(b)}
	return true
}

// klog reads "E0102 15:04:05.000000   812 file.go:12] message".
func (p *Parser) klog(h *Head, b []byte, i int) bool {
	level := initial(b[i])
	if level == None || at(b, i+5) != ' ' {
		return false
	}
	c := civil{month: two(b, i+1), day: two(b, i+3)}
	end := c.clock(b, i+6)
	if end == 0 {
		return false
	}
	if p.guessYear(&c); !c.valid() {
		return false
	}
	h.Time, h.Level = p.nanos(&c, 0, false), level
	h.Message.From = skipBlanks(b, end+1+bytes.IndexByte(b[end:], ']'))
	return true
}

func initial(c byte) Level {
	switch c {
	case 'D':
		return Debug
	case 'I':
		return Info
	case 'W':
		return Warning
	case 'E':
		return Error
	case 'F':
		return Critical
	}
	return None
}

// redis reads "812:M 02 Jan 2006 15:04:05.000 * message".
func (p *Parser) redis(h *Head, b []byte, i int) bool {
	if i = skipDigits(b, i); at(b, i) != ':' || at(b, i+2) != ' ' || !isUpper(b[i+1]) {
		return false
	}
	t, end, style := p.moment(b, i+3)
	if style == noStyle || at(b, end+2) != ' ' {
		return false
	}
	h.Time, h.Message.From = t, end+3
	switch b[end+1] {
	case '#':
		h.Level = Warning
	case '*':
		h.Level = Notice
	case '-', '.':
		h.Level = Debug
	}
	return true
}
