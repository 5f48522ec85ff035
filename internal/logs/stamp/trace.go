package stamp

import "bytes"

// continuation knows the lines of stack traces from Java, Python, Go and their like.
func continuation(b []byte, wrapped bool) Kind {
	switch b[0] {
	case ' ':
		// sudo pads the user's name.
		if wrapped && has(b, wordEnd(b, skipBlanks(b, 0)), " : ") {
			return Start
		}
		return More
	case '\t', '}', ')':
		return More
	case '#', '\\': // a tab, as rsyslog and JSON escape it
		if has(b, 0, "#011") || has(b, 0, `\t`) || has(b, 0, `\u0009`) {
			return More
		}
		return Start
	case '[':
		if has(b, 0, "[signal ") {
			return More
		}
		return Start
	}
	if !isLetter(b[0]) {
		return Start
	}
	end := wordEnd(b, 0)
	word := b[:end]
	switch string(word) {
	case "Caused":
		if has(b, end, " by:") {
			return Exception
		}
	case "Traceback":
		return moreIf(has(b, end, " (most recent"))
	case "During":
		return moreIf(has(b, end, " handling of the above"))
	case "The":
		return moreIf(has(b, end, " above exception was"))
	case "goroutine":
		return moreIf(b[len(b)-1] == ':')
	case "created":
		return moreIf(has(b, end, " by ") && bytes.IndexByte(b, '.') > 0)
	case "at": // the journal drops the indent
		return moreIf(b[len(b)-1] == ')' && bytes.IndexByte(b, '.') > 0 || b[len(b)-1] == ']' && bytes.Contains(b, []byte(") ~[")))
	}
	if name, colon := bytes.CutSuffix(word, []byte(":")); (colon || end == len(b)) && namesException(name) {
		return Exception
	}
	// A frame of Go: main.(*T).run(0x1, ...)
	open := bytes.IndexByte(word, '(')
	return moreIf(open > 0 && b[len(b)-1] == ')' && (bytes.IndexByte(word[:open], '.') > 0 || has(b, 0, "panic(")))
}

func moreIf(more bool) Kind {
	if more {
		return More
	}
	return Start
}

func namesException(name []byte) bool {
	for _, suffix := range [...]string{"Exception", "Error", "Throwable", "Interrupt"} {
		if len(name) > len(suffix) && has(name, len(name)-len(suffix), suffix) {
			return true
		}
	}
	// A class in a package, such as psycopg2.errors.UniqueViolation.
	dot := bytes.LastIndexByte(name, '.')
	return string(name) == "Exception" || dot > 0 && isUpper(at(name, dot+1)) && (bytes.Contains(name, []byte(".errors.")) || bytes.Contains(name, []byte(".exceptions.")))
}
