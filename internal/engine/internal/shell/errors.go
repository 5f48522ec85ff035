package shell

import (
	"errors"
	"io/fs"
	"strings"
	"syscall"
)

// errnoOf reads the cause at the end of a program's complaint, in the C locale of glibc and musl.
func errnoOf(line string) error {
	line, _, _ = strings.Cut(strings.TrimSpace(line), " (os error")
	text := strings.ToLower(line[strings.LastIndex(line, ": ")+1:])
	switch text = strings.TrimSpace(text); text {
	case "no such file or directory", "no such file", "no such process":
		return syscall.ENOENT
	case "not a directory":
		return syscall.ENOTDIR
	case "permission denied", "operation not permitted":
		return syscall.EACCES
	case "invalid argument":
		return syscall.EINVAL
	}
	return errors.New(text)
}

// complaints holds what head, stat or find said about each path.
type complaints struct {
	byPath map[string]error
	// other is a complaint whose path could not be read, because the program escaped it.
	other error
}

func parseComplaints(stderr string) complaints {
	c := complaints{byPath: map[string]error{}}
	for line := range strings.Lines(stderr) {
		// GNU says "head: cannot open 'PATH' for reading: CAUSE", BusyBox "head: PATH: CAUSE".
		var path string
		if start, end := strings.IndexByte(line, '\''), strings.LastIndexByte(line, '\''); start < end {
			path = strings.TrimPrefix(line[start+1:end], "t stat '")
		} else if start, end := strings.Index(line, ": "), strings.LastIndex(line, ": "); start < end {
			path = line[start+2 : end]
		}
		if path != "" && isPlain(path) {
			c.byPath[path] = errnoOf(line)
		} else if strings.Contains(line, ": ") {
			c.other = errnoOf(line)
		}
	}
	return c
}

// about gives the complaint about a path, if there was one.
func (c complaints) about(op, path string) error {
	err := c.byPath[path]
	if err == nil && !isPlain(path) {
		err = c.other
	}
	return pathError(op, path, err)
}

// isPlain reports whether every program prints the path as it is.
func isPlain(path string) bool {
	return !strings.ContainsFunc(path, func(r rune) bool { return r < ' ' || r > '~' || r == '\'' || r == '"' || r == '\\' })
}

func pathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}
