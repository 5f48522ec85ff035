package stamp

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// json reads the keys of one object, and of those nested one deep for the level and the time.
func (p *Parser) json(h *Head, b []byte, i int, wrapped bool) bool {
	if i = skipBlanks(b, i+1); has(b, i, `\"`) {
		// An object inside Docker's string.
		for _, key := range [...]string{`\"level\":\"`, `\"severity\":\"`} {
			if n := bytes.Index(b[i:], []byte(key)); n >= 0 {
				from := i + n + len(key)
				h.Level = Named(b[from:skipLetters(b, from)])
			}
		}
		return true
	}
	if at(b, i) != '"' {
		return false
	}
	docker := !wrapped && has(b, i, `"log":"`)
	r := record{whole: h.Message}
	for depth := 1; i < len(b) && depth > 0; i++ {
		switch b[i] {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case '"':
			key := Span{i + 1, stringEnd(b, i+1)}
			if i = key.To; at(b, i+1) != ':' {
				continue
			}
			value := Span{From: skipBlanks(b, i+2)}
			if at(b, value.From) == '"' {
				value = Span{value.From + 1, stringEnd(b, value.From+1)}
				i = value.To
			} else {
				for value.To = value.From; isDigit(at(b, value.To)) || at(b, value.To) == '.'; {
					value.To++
				}
			}
			if name := key.In(b); depth == 1 || depth == 2 && (string(name) == "$date" || string(name) == "level") {
				p.take(h, &r, b, name, value)
			}
		}
	}
	r.finish(h)
	if docker {
		b = bytes.TrimSuffix(bytes.TrimSuffix(b[:h.Message.To], []byte(`\n`)), []byte(`\r`))
		h.Escaped = Span{min(h.Message.From, len(b)), len(b)}
		p.unwrap(h, b, h.Escaped.From)
	}
	return true
}

// logfmt reads "key=value" pairs, which is also how auditd writes.
func (p *Parser) logfmt(h *Head, b []byte, i int) bool {
	r := record{whole: h.Message}
	for i < len(b) {
		key := Span{i, i}
		for c := b[i]; isLetter(c) || isDigit(c) || c == '_' || c == '.' || c == '-'; c = at(b, key.To) {
			key.To++
		}
		if at(b, key.To) != '=' {
			break
		}
		value := Span{key.To + 1, 0}
		if at(b, value.From) == '"' {
			value = Span{value.From + 1, stringEnd(b, value.From+1)}
			i = min(value.To+1, len(b))
		} else {
			value.To = wordEnd(b, value.From)
			i = value.To
		}
		i = skipBlanks(b, i)
		if has(b, key.From, "msg=audit(") {
			h.Time, _ = epoch(b, key.From+len("msg=audit("))
			h.Program, h.Message = r.kind, Span{i, len(b)}
			return true
		}
		p.take(h, &r, b, key.In(b), value)
	}
	if h.Time == 0 && h.Level == None {
		h.Program, h.Detail = Span{}, Span{}
		return false
	}
	r.finish(h)
	return true
}

// record holds the fields whose meaning depends on the others.
type record struct {
	whole, message, kind Span
	status               Level
	hasMessage           bool
}

func (r *record) finish(h *Head) {
	if h.Level == None || r.status == Error && h.Level < Error {
		h.Level = r.status
	}
	if h.Message = r.message; !r.hasMessage {
		h.Message, h.Detail = r.whole, Span{}
	}
}

func (p *Parser) take(h *Head, r *record, b, key []byte, value Span) {
	text := value.In(b)
	switch string(key) {
	case "time", "ts", "t", "timestamp", "@timestamp", "@t", "$date", "asctime", "datetime", "date", "Timestamp",
		"time_local", "time_iso8601", "timeMillis", "__REALTIME_TIMESTAMP":
		if h.Time == 0 {
			h.Time, _, _ = p.moment(b[:value.To], value.From)
		}
	case "level", "lvl", "severity", "levelname", "level_name", "log.level", "loglevel", "@level", "@l", "Level", "error_severity":
		if h.Level == None {
			h.Level = valueLevel(text)
		}
	case "s": // MongoDB
		if len(text) == 1 && h.Level == None {
			h.Level = initial(text[0])
		}
	case "status", "status_code", "statusCode":
		if len(text) == 3 && skipDigits(text, 0) == 3 {
			r.status = fromStatus(number(text))
		}
	case "msg", "message", "@message", "@m", "@mt", "MESSAGE", "Message", "event", "log":
		if !r.hasMessage && (len(text) > 0 || string(key) == "log") {
			r.message, r.hasMessage = value, true
		}
	case "err", "error", "error.message":
		h.Detail = value
	case "type":
		r.kind = value
	}
}

// valueLevel also reads the numbers of syslog, and of Bunyan and Pino.
func valueLevel(text []byte) Level {
	switch {
	case len(text) == 1 && text[0]-'0' < 8:
		return FromPriority(number(text))
	case len(text) == 2 && text[1] == '0' && text[0]-'1' < 6:
		return [...]Level{Debug, Debug, Info, Warning, Error, Critical}[text[0]-'1']
	}
	return Named(text)
}

// quoteIndex tries eight bytes at once, as most keys and many values are that short.
func quoteIndex(b []byte) int {
	const ones = 0x0101010101010101
	if len(b) >= 8 {
		x := binary.LittleEndian.Uint64(b) ^ '"'*ones
		if zeros := (x - ones) &^ x & (0x80 * ones); zeros != 0 {
			return bits.TrailingZeros64(zeros) / 8
		}
	}
	return bytes.IndexByte(b, '"')
}

// stringEnd finds the quote that closes a string whose text starts at i, or the end of the line.
func stringEnd(b []byte, i int) int {
	for start := i; i < len(b); i++ {
		n := quoteIndex(b[i:])
		if n < 0 {
			break
		}
		i += n
		slashes := 0
		for i-slashes > start && b[i-slashes-1] == '\\' {
			slashes++
		}
		if slashes%2 == 0 {
			return i
		}
	}
	return len(b)
}
