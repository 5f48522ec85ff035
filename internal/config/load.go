package config

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxSize = 4 << 20
	// maxParts bounds the parts of keys and the items of lists, each of which costs the parser hundreds of bytes.
	maxParts = 250_000
	// maxKeys bounds the decoder, which compares each key with all before it.
	maxKeys = 100_000
	// maxName bounds a key with the tables above it, whose names are kept again for each of their keys.
	maxName = 1024
)

// Load reads the file that Locate finds. With none, it gives the defaults.
func Load(named string) (*Config, error) {
	file, exists := Locate(named)
	if !exists && named == "" {
		return &Config{}, nil
	}
	return read(file)
}

// Locate finds the named file, else the user's, else the system's; never one in the working directory.
// If there is none, it gives the place for a new one.
func Locate(named string) (file string, exists bool) {
	candidates := []string{"/etc/auscult/config.toml"}
	if named != "" {
		file, err := LocalPath(named, "")
		if err != nil {
			return named, false
		}
		candidates = []string{file}
	} else if dir, err := userDir("XDG_CONFIG_HOME", ".config"); err == nil {
		candidates = []string{filepath.Join(dir, "config.toml"), candidates[0]}
	}
	for _, file := range candidates {
		// A dangling link is a policy that failed to load, not the absence of one.
		if _, err := os.Lstat(file); !errors.Is(err, fs.ErrNotExist) {
			return file, true
		}
	}
	return candidates[0], false
}

// StateDir is where the audit log lives.
func StateDir() (string, error) { return userDir("XDG_STATE_HOME", ".local/state") }

func userDir(variable, fallback string) (string, error) {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return filepath.Join(dir, "auscult"), nil
	}
	home, err := home()
	return filepath.Join(home, fallback, "auscult"), err
}

func read(file string) (*Config, error) {
	data, err := readFile(file)
	if err != nil {
		return nil, err
	}
	return Parse(file, data)
}

// Text gives a file that a person saved as UTF-8, without its byte-order mark.
func Text(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	// Such a file would read as one line, and all of it as a comment if it starts with one.
	if !bytes.ContainsRune(text, '\n') && bytes.ContainsRune(bytes.TrimSpace(text), '\r') {
		return nil, errors.New("its lines end in CR alone; save it with LF or CRLF")
	}
	return text, err
}

// ReadText reads a file that a person saved, as Text gives it.
func ReadText(file string) ([]byte, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	if data, err = Text(data); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return data, nil
}

func readFile(file string) ([]byte, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, fmt.Errorf("configuration: %w", err)
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.Mode().IsRegular() && info.Mode()&0o002 != 0 && runtime.GOOS != "windows" {
		return nil, fmt.Errorf("%s can be changed by anyone; run: chmod o-w %[1]s", file)
	}
	data, err := io.ReadAll(io.LimitReader(f, maxSize+1))
	if err != nil {
		return nil, fmt.Errorf("configuration: %w", err)
	}
	if len(data) > maxSize {
		return nil, fmt.Errorf("%s is larger than 4 MiB", file)
	}
	return data, nil
}

// Parse decodes and checks the content of a file.
func Parse(file string, data []byte) (*Config, error) {
	digest := sha256.Sum256(data)
	c := &Config{File: file, Digest: hex.EncodeToString(digest[:])}
	data, err := Text(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	if bytes.Count(data, []byte("."))+bytes.Count(data, []byte(",")) > maxParts {
		return nil, fmt.Errorf("%s is too large: it has over 250,000 dots and commas", file)
	}
	keys, version := scanKeys(data)
	if len(keys) > maxKeys {
		return nil, fmt.Errorf("%s is too large: it has over 100,000 keys", file)
	}
	c.lines = make(map[string]int, len(keys))
	for _, k := range keys {
		if name := strings.Join(k.path, "."); len(name) > maxName {
			return nil, fmt.Errorf("%s:%d: the key's full name has over 1,024 bytes", file, k.line)
		} else if c.lines[name] == 0 {
			c.lines[name] = k.line
		}
	}
	// A newer format explains any other error.
	if version > Version {
		return nil, c.Errorf("version", "this Auscult reads format %d, not %d; upgrade it", Version, version)
	}
	if err := c.checkKeys(keys); err != nil {
		return nil, err
	}
	if err := toml.NewDecoder(bytes.NewReader(data)).Decode(c); err != nil {
		return nil, c.explain(err, data, keys)
	}
	return c, c.check()
}

// explain words the decoder's errors, which speak of Go types, in the file's own terms.
func (c *Config) explain(err error, data []byte, keys []key) error {
	message := strings.TrimPrefix(err.Error(), "toml: ")
	bad, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("%s: %s", c.File, message)
	}
	line, column := bad.Position()
	// The decoder names only the first byte of a character, such as a pasted no-break space or curly quote.
	if r := runeAt(data, line, column); r >= utf8.RuneSelf && r != utf8.RuneError && strings.Contains(message, "U+00") {
		message = fmt.Sprintf("unexpected %#U; outside a string, spaces, quotes and keys must be plain ASCII", r)
	}
	if strings.Contains(message, "cannot decode") || strings.Contains(message, "cannot store") {
		for _, k := range keys {
			if t, err := k.resolve(); k.line <= line && err == nil {
				message = strings.Join(k.path, ".") + " must be " + describe(t)
			}
		}
	}
	return fmt.Errorf("%s:%d: %s", c.File, line, message)
}

// runeAt counts lines, and bytes within one, from 1.
func runeAt(data []byte, line, column int) rune {
	for range line - 1 {
		_, data, _ = bytes.Cut(data, []byte("\n"))
	}
	r, _ := utf8.DecodeRune(data[min(max(column-1, 0), len(data)):])
	return r
}

// Errorf makes an error that names the line of a dotted key.
func (c *Config) Errorf(key, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s: %w", c.File, c.lines[key], key, fmt.Errorf(format, args...))
}
