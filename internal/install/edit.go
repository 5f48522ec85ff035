package install

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"unicode/utf8"
)

// format edits one kind of file, whose text has no byte-order mark.
type format interface {
	decode(text []byte) (document, error)
	// put sets our entry below key, in text that decode accepts.
	put(text []byte, key string, e entry, newline string) ([]byte, error)
}

// document is a whole file, whatever its owner keeps in it.
type document = map[string]any

// Add gives a file's content with our entry set, and whether that replaced another of its name.
// For no content, it gives a new file's.
func (c Client) Add(content []byte, s Server) (_ []byte, replaced bool, _ error) {
	e, err := c.entry(s)
	if err != nil {
		return nil, false, err
	}
	if !utf8.Valid(content) {
		return nil, false, errors.New("it is not UTF-8; save it as that")
	}
	text := bytes.TrimPrefix(content, []byte("\ufeff"))
	newline := "\n"
	if bytes.Contains(text, []byte("\r\n")) {
		newline = "\r\n"
	}
	before, err := c.format.decode(text)
	if err != nil {
		return nil, false, fmt.Errorf("it cannot be parsed: %w; correct it", err)
	}
	servers, ok := before[c.key].(document)
	if !ok && before[c.key] != nil {
		return nil, false, fmt.Errorf("its %s is not a table of servers; correct it", c.key)
	}
	alone, err := c.format.put(nil, c.key, e, "\n")
	if err != nil {
		return nil, false, err
	}
	want, err := c.format.decode(alone)
	if err != nil {
		return nil, false, err
	}
	ours, _ := want[c.key].(document)
	if reflect.DeepEqual(servers[name], ours[name]) {
		return content, false, nil
	}
	for other, server := range servers {
		if other != name {
			ours[other] = server
		}
	}
	for key, value := range before {
		if key != c.key {
			want[key] = value
		}
	}
	// Whatever the layout, the result is used only if it means the old file and our entry.
	edited, err := c.format.put(bytes.Clone(text), c.key, e, newline)
	if after, unreadable := c.format.decode(edited); err != nil || unreadable != nil || !reflect.DeepEqual(after, want) {
		return nil, false, fmt.Errorf("its %s is written in a way that cannot be edited safely; add by hand what --print shows", c.key)
	}
	return append(bytes.Clone(content[:len(content)-len(text)]), edited...), servers[name] != nil, nil
}

// block indents lines, and ends each with newline.
func block(lines []byte, indent, newline string) (text []byte) {
	for line := range bytes.Lines(lines) {
		text = fmt.Append(text, indent, string(bytes.TrimSuffix(line, []byte("\n"))), newline)
	}
	return text
}

// ended gives text that another line can follow.
func ended(text []byte, newline string) []byte {
	if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		return append(text, newline...)
	}
	return text
}

func lineStart(text []byte, at int) int { return bytes.LastIndexByte(text[:at], '\n') + 1 }

// withoutTrailer moves end, the start of a line, back over blank lines and comments, which belong to what follows.
func withoutTrailer(text []byte, end int) int {
	for end > 0 {
		start := lineStart(text, end-1)
		if line := bytes.TrimSpace(text[start:end]); len(line) > 0 && line[0] != '#' {
			break
		}
		end = start
	}
	return end
}
