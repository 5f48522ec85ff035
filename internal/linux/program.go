package linux

import (
	"bytes"
	"path"
	"strconv"
	"strings"
)

// Program is what the kernel makes of the start of a file that it is asked to run.
type Program struct {
	ELF bool
	// Interpreter is the path after "#!". If that is env, Command is the name that it looks up.
	Interpreter, Command string
	// CRLF means that the first line ends in a carriage return, which the kernel takes for part of it.
	CRLF bool
}

// ParseProgram keeps only words that look like the names of programs.
func ParseProgram(head []byte) Program {
	line, _, _ := bytes.Cut(head, []byte("\n"))
	rest, isScript := strings.CutPrefix(string(line), "#!")
	words := strings.Fields(rest)
	isName := func(word string) bool {
		return strings.Trim(strings.ToLower(word), "abcdefghijklmnopqrstuvwxyz0123456789/._+-@") == "" && word[0] != '-'
	}
	if !isScript || len(words) == 0 || !path.IsAbs(words[0]) || !isName(words[0]) {
		return Program{ELF: bytes.HasPrefix(head, []byte("\x7fELF"))}
	}
	p := Program{Interpreter: path.Clean(words[0]), CRLF: strings.HasSuffix(rest, "\r")}
	if path.Base(p.Interpreter) == "env" && len(words) > 1 && isName(words[1]) {
		p.Command = words[1]
	}
	return p
}

// ParsePIDFile reads the pid on a file's first line, or gives 0.
func ParsePIDFile(data []byte) int {
	const mostPID = 1 << 22
	line, _, _ := strings.Cut(string(data), "\n")
	if pid, err := strconv.Atoi(strings.TrimSpace(line)); err == nil && pid > 0 && pid <= mostPID {
		return pid
	}
	return 0
}
