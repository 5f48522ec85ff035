package stamp

// Level is how grave a line is. Greater is worse.
type Level uint8

// The levels. Trace counts as Debug; fatal, panic, alert and emergency count as Critical.
const (
	None Level = iota
	Debug
	Info
	Notice
	Warning
	Error
	Critical
)

func (l Level) String() string {
	return [...]string{"", "debug", "info", "notice", "warning", "error", "critical"}[l]
}

// FromPriority converts a syslog priority, 0 (emerg) to 7 (debug).
func FromPriority(priority int) Level {
	return [...]Level{Critical, Critical, Critical, Error, Warning, Notice, Info, Debug}[priority&7]
}

// FromStatus converts an HTTP status: 5xx is an error and 4xx a warning.
func FromStatus(status int) Level {
	switch status / 100 {
	case 5:
		return Error
	case 4:
		return Warning
	}
	return Info
}

const longestWord = len("informational")

// lower returns a short word of letters in lower case, and a longer one as nothing.
func lower(buf *[longestWord]byte, word []byte) []byte {
	if len(word) > longestWord {
		return nil
	}
	for i, c := range word {
		buf[i] = c | 0x20
	}
	return buf[:len(word)]
}

// Named reads the name of a level, in any case.
func Named(word []byte) Level {
	var buf [longestWord]byte
	switch string(lower(&buf, word)) {
	case "debug", "dbg", "trace", "trc", "fine", "finer", "finest", "verbose":
		return Debug
	case "info", "inf", "information", "informational", "note":
		return Info
	case "notice":
		return Notice
	case "warn", "warning", "wrn":
		return Warning
	case "error", "err", "eror", "severe":
		return Error
	case "fatal", "ftl", "crit", "critical", "panic", "dpanic", "alert", "emerg", "emergency":
		return Critical
	}
	return None
}

// Guess judges a message that states no level by its words. Those inside a path, a name or a
// "key=value", and those after "no", "0" or "without", do not count.
func Guess(message []byte) Level {
	const enough = 400
	b := message[:min(len(message), enough)]
	level, negated := Info, false
	var buf [longestWord]byte
	for i := 0; i < len(b); i++ {
		if !isLetter(b[i]) {
			if isDigit(b[i]) {
				negated = b[i] == '0' && !isDigit(at(b, i-1))
			}
			continue
		}
		start := i
		i = skipLetters(b, i)
		word := lower(&buf, b[start:i])
		if !negated && standsAlone(b, start, i) {
			level = max(level, alarm(word, b[i:]))
		}
		negated = string(word) == "no" || string(word) == "without"
	}
	if len(b) == 0 {
		return None
	}
	return level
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
	return true
}

func alarm(word, rest []byte) Level {
	switch string(word) {
	case "panic", "fatal", "segfault", "oops":
		return Critical
	case "error", "failed", "failure", "exception", "traceback", "corrupt", "corrupted", "crashed":
		return Error
	case "warning", "warn", "denied", "refused", "cannot", "unable", "invalid", "unreachable", "killed", "errors":
		return Warning
	case "out":
		if has(rest, 0, " of memory") {
			return Error
		}
	case "left":
		if has(rest, 0, " on device") {
			return Error
		}
	case "timed":
		if has(rest, 0, " out") {
			return Warning
		}
	case "could":
		if has(rest, 0, " not") {
			return Warning
		}
	}
	return None
}
