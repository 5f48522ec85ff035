package config

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// Text is the whole draft, with plain line feeds.
func (d *Draft) Text() string { return strings.ReplaceAll(string(d.text), "\r\n", "\n") }

// Replace sets the whole draft. The file keeps its kind of line ending.
func (d *Draft) Replace(text string) {
	text = strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n") + "\n"
	d.text = []byte(strings.ReplaceAll(text, "\n", d.newline))
}

// Source gives a file's text for a person to edit, and the Digest that a Draft of it starts from.
func Source(file string) (text, digest string, err error) {
	data, err := readOrBegin(file)
	if err != nil {
		return "", "", err
	}
	sum := sha256.Sum256(data)
	data, err = Text(data)
	return string(data), hex.EncodeToString(sum[:]), err
}

// readOrBegin gives the start of a new file in place of one that does not exist.
func readOrBegin(file string) ([]byte, error) {
	data, err := readFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Appendf(nil, "version = %d\n", Version), nil
	}
	return data, err
}
