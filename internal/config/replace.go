package config

import "strings"

// Text is the whole draft, with plain line feeds.
func (d *Draft) Text() string { return strings.ReplaceAll(string(d.text), "\r\n", "\n") }

// Replace sets the whole draft. The file keeps its kind of line ending.
func (d *Draft) Replace(text string) {
	text = strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n") + "\n"
	d.text = []byte(strings.ReplaceAll(text, "\n", d.newline))
}
