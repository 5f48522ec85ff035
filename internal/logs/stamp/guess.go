package stamp

import (
	"bytes"
	"encoding/binary"
	"sync"
)

// alarm is a word, or a few, that tells of trouble.
type alarm struct {
	words string
	level Level
}

// alarmTable finds alarms by their first four bytes, which passes over other text at about a byte a cycle.
type alarmTable struct {
	starts [1 << 13]bool
	alarms []alarm
}

var alarms = sync.OnceValue(func() *alarmTable {
	var t alarmTable
	for level, all := range [...][]string{
		Critical: {"panic", "fatal", "segfault", "oops"},
		Error:    {"error", "failed", "failure", "exception", "traceback", "corrupt", "corrupted", "crashed", "out of memory", "left on device"},
		Warning: {
			"warning", "warn", "denied", "refused", "cannot", "could not", "unable", "invalid", "unreachable", "killed", "errors", "timed out",
		},
	} {
		for _, words := range all {
			t.alarms = append(t.alarms, alarm{words, Level(level)})
			t.starts[startOf([]byte(words))] = true
		}
	}
	return &t
})

func startOf(b []byte) uint32 { return (binary.LittleEndian.Uint32(b) | 0x20202020) * 0x9e3779b1 >> 19 }

// Guess judges a message that states no level by its words. Those inside a path, a name or a
// "key=value", and those after "no", "0" or "without", do not count.
func Guess(message []byte) Level {
	const enough = 400
	if len(message) == 0 {
		return None
	}
	t, b, level := alarms(), message[:min(len(message), enough)], Info
	for rest := b; len(rest) >= 4; rest = rest[1:] {
		if t.starts[startOf(rest)] {
			level = max(level, t.at(b, len(b)-len(rest)))
		}
	}
	return level
}

func (t *alarmTable) at(b []byte, i int) Level {
	if isLetter(at(b, i-1)) {
		return None
	}
	for _, a := range t.alarms {
		end := i + len(a.words)
		if b[i]|0x20 == a.words[0] && end <= len(b) && bytes.EqualFold(b[i:end], []byte(a.words)) && standsAlone(b, i, end) && !negated(b[:i]) {
			return a.level
		}
	}
	return None
}

func negated(before []byte) bool {
	before = bytes.TrimRight(before, " ")
	switch string(before[bytes.LastIndexAny(before, " (")+1:]) {
	case "no", "No", "0", "without":
		return true
	}
	return false
}

func standsAlone(b []byte, from, to int) bool {
	switch at(b, from-1) {
	case '/', '.', '_', '-':
		return false
	}
	switch at(b, to) {
	case '/', '_', '=':
		return false
	case '.', '-':
		return !isLetter(at(b, to+1))
	case ':':
		return !has(b, to, ": 0") || at(b, to+3) > ','
	}
	return !isLetter(at(b, to))
}
