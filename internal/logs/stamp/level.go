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

// fromStatus converts an HTTP status: 5xx is an error and 4xx a warning.
func fromStatus(status int) Level {
	switch status / 100 {
	case 5:
		return Error
	case 4:
		return Warning
	}
	return Info
}

// Named reads the name of a level, in any case.
func Named(word []byte) Level {
	var lower [len("informational")]byte
	if len(word) > len(lower) {
		return None
	}
	for i, c := range word {
		lower[i] = c | 0x20
	}
	switch string(lower[:len(word)]) {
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
