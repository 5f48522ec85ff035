package pattern

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// A message is read up to these sizes; the rest of it does not affect its pattern.
const (
	maxTokens  = 48
	maxMessage = 600
)

// Token is one word of a message, or one slot that a value fills.
type Token struct {
	// id is the word's hash. A slot has its lowest bit set, and is told apart only by its key.
	id uint64
	// The token is message[from:to], and its value starts after any key, at value.
	from, value, to uint16
}

// bare is the id of a slot without a key.
const bare uint64 = 0x9e3779b97f4a7c15

func (t Token) isSlot() bool { return t.id&1 == 1 }

// Split appends a message's tokens, and returns the hash of its shape: its words and where its slots are.
// Whatever holds a digit, a path, quoted text and the value of "key=value" are slots from the start.
// Values that are plain words are found later, by comparing shapes.
func Split(tokens []Token, message []byte) ([]Token, uint64) {
	b := message[:min(len(message), maxMessage)]
	var shape uint64
	afterNumber := false
	for i, n := 0, 0; i < len(b) && n < maxTokens; i++ {
		if b[i] <= ' ' {
			continue
		}
		from := i
		var markers, id uint64
		for {
			x := load(b, i)
			stops := stopsIn(x)
			before := (stops&-stops)>>7 - 1 // the bytes before the first stop
			markers, id = markers|markersIn(x)&before, mix(id^x&before)
			if i += bits.TrailingZeros64(stops) / 8; stops != 0 {
				break
			}
		}
		t := Token{bare, uint16(from), uint16(from), uint16(i)}
		if i < len(b) && b[i] > ' ' {
			t = compound(b, from, i, markers != 0)
			i = int(t.to) - 1
		} else if markers == 0 && (!afterNumber || !isUnit(b[from:i])) && (b[from] > 'Z' || !isDate(b[from:i])) {
			t.id = id &^ 1
		}
		afterNumber = b[t.to-1]-'0' <= 9
		shape += place(t.id, n)
		tokens = append(tokens, t)
		n++
	}
	return tokens, shape
}

// Split looks at eight bytes at a time, and marks a byte by its top bit.
const ones, tops = 0x0101010101010101, 0x8080808080808080

// load reads eight bytes, with zeros past the end.
func load(b []byte, i int) uint64 {
	switch {
	case i+8 <= len(b):
		return binary.LittleEndian.Uint64(b[i:])
	case len(b) >= 8:
		return binary.LittleEndian.Uint64(b[len(b)-8:]) >> (8 * uint(i+8-len(b)))
	}
	var padded [8]byte
	copy(padded[:], b[i:])
	return binary.LittleEndian.Uint64(padded[:])
}

// between marks the bytes from low to high, which are ASCII.
func between(x, low, high uint64) uint64 {
	return (x&^tops + (0x80-low)*ones) &^ (x&^tops + (0x7f-high)*ones) &^ x & tops
}

// stopsIn marks blanks, and the quotes and "=" that need a closer look. The few signs between them do no harm.
func stopsIn(x uint64) uint64 { return between(x, 0, '\'') | between(x, '=', '=') }

// markersIn marks what makes a word a value: digits, and what paths and addresses hold.
func markersIn(x uint64) uint64 { return between(x, '/', '9') | between(x, '@', '@') }

// compound finishes a token that has "=", a quote or another sign at i.
func compound(b []byte, from, i int, marked bool) Token {
	value := from
	for ; i < len(b) && b[i] > ' '; i++ {
		switch c := b[i]; {
		case c == '=' && value == from && i > from:
			if marked = true; isKey(b[from:i]) {
				value = i + 1
			}
		case (c == '"' || c == '\'') && (i == from || opensQuote(b[i-1])):
			end := closingQuote(b, i)
			if end < 0 {
				continue
			}
			if marked = true; value == from && end+1 < len(b) && b[end+1] == ':' && c == '"' && (b[from] == '{' || from > 0 && b[from-1] == ',') {
				value = end + 2 // a key of JSON
			}
			i = end
		case c == ',' && value > from && i+1 < len(b) && b[i+1] == '"':
			return Token{hash(b[from:value]) | 1, uint16(from), uint16(value), uint16(i + 1)}
		default:
			marked = marked || markersIn(uint64(c)) != 0
		}
	}
	t := Token{bare, uint16(from), uint16(value), uint16(i)}
	if value > from {
		t.id = hash(b[from:value]) | 1
	} else if !marked {
		t.id = hash(b[from:i]) &^ 1
	}
	return t
}

func isKey(word []byte) bool {
	digits := 0
	for i, c := range word {
		if c == '/' || c == '@' || c == '=' || i > 0 && (c == '(' || c == '[' || c == '{' || c == ':') {
			return false
		} else if c-'0' <= 9 {
			digits++
		}
	}
	return digits <= 1 || digits*3 < len(word) && len(word) < 12
}

func opensQuote(before byte) bool {
	return before == '=' || before == '(' || before == '[' || before == '{' || before == ':' || before == '\\'
}

// closingQuote finds the partner of b[open], or -1. One with a letter after it is an apostrophe, or nested.
func closingQuote(b []byte, open int) int {
	for i := open + 1; ; i++ {
		n := bytes.IndexByte(b[i:], b[open])
		if n < 0 {
			return -1
		}
		i += n
		if (b[i-1] == '\\') == (open > 0 && b[open-1] == '\\') && (i+1 == len(b) || !isLetter(b[i+1])) {
			return i
		}
	}
}

// isUnit knows the words that change with the size of the number before them.
func isUnit(word []byte) bool {
	if len(word) > len("seconds)") {
		return false
	}
	for len(word) > 1 && !isLetter(word[len(word)-1]) {
		word = word[:len(word)-1]
	}
	switch string(word) {
	case "B", "kB", "KB", "MB", "GB", "TB", "KiB", "MiB", "GiB", "TiB", "bytes", "ns", "us", "µs", "ms", "s", "sec", "min", "seconds", "minutes", "hours":
		return true
	}
	return false
}

// isDate knows the short names of days and months.
func isDate(word []byte) bool {
	if len(word) < 3 || len(word) > 4 {
		return false
	}
	switch string(bytes.TrimSuffix(word, []byte(","))) {
	case "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun", "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec":
		return true
	}
	return false
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

// hash has a fixed seed, so that nothing differs between runs.
func hash(word []byte) uint64 {
	h := uint64(len(word))
	for ; len(word) > 8; word = word[8:] {
		h = mix(h ^ binary.LittleEndian.Uint64(word))
	}
	var last uint64
	switch n := len(word); {
	case n >= 4:
		last = uint64(binary.LittleEndian.Uint32(word)) | uint64(binary.LittleEndian.Uint32(word[n-4:]))<<32
	case n > 0:
		last = uint64(word[0]) | uint64(word[n/2])<<8 | uint64(word[n-1])<<16
	}
	return mix(mix(h) ^ last)
}

func mix(x uint64) uint64 {
	high, low := bits.Mul64(x^0xa0761d6478bd642f, 0xe7037ed1a0b428db)
	return high ^ low
}

// place is one token's term in a shape's hash. The terms add up, so one can be swapped for another.
func place(id uint64, position int) uint64 { return mix(id + uint64(position)*0x8ebc6af09c88c6e3) }
