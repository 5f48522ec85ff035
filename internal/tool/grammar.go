package tool

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// Path is a clean absolute path on the host. Policy judges it before the host is touched, and again once resolved.
type Path string

// UnmarshalText refuses "..", whose meaning depends on links that only the host knows.
func (p *Path) UnmarshalText(text []byte) error {
	switch s := string(text); {
	case len(s) > 4096:
		return errors.New("is longer than 4096 bytes")
	case !path.IsAbs(s):
		return errors.New("must be an absolute path, such as /var/log/syslog")
	case strings.Contains(s, "\x00"):
		return errors.New("holds a NUL byte")
	case slices.Contains(strings.Split(s, "/"), ".."):
		return errors.New(`must not hold ".."; give the path in full`)
	default:
		*p = Path(path.Clean(s))
		return nil
	}
}

// Text is a literal on one line.
type Text string

// UnmarshalText implements the grammar.
func (t *Text) UnmarshalText(text []byte) error {
	if len(text) > 1024 {
		return errors.New("is longer than 1024 bytes")
	}
	if strings.ContainsAny(string(text), "\x00\n") {
		return errors.New("must be one line of text")
	}
	*t = Text(text)
	return nil
}

// Regex is a regular expression in RE2 syntax that is known to compile.
type Regex string

// UnmarshalText implements the grammar.
func (r *Regex) UnmarshalText(text []byte) error {
	if err := new(Text).UnmarshalText(text); err != nil {
		return err
	}
	if _, err := regexp.Compile(string(text)); err != nil {
		if bad, ok := errors.AsType[*syntax.Error](err); ok {
			return fmt.Errorf("is not an RE2 regular expression: %s", bad.Code)
		}
		return err
	}
	*r = Regex(text)
	return nil
}

// Unit is the full name of a systemd unit. A name without a type is a service.
type Unit string

// UnmarshalText allows systemd's own alphabet, which has no glob character.
func (u *Unit) UnmarshalText(text []byte) error {
	s := string(text)
	if len(s) > 255 || !madeOf(s, `:-_.\@`) {
		return errors.New("must be a unit name, such as nginx or backup.timer")
	}
	switch path.Ext(s) {
	case ".service", ".socket", ".timer", ".mount", ".automount", ".swap", ".target", ".path", ".slice", ".scope", ".device":
	default:
		s += ".service"
	}
	*u = Unit(s)
	return nil
}

// Name names a user, a package or a container. It can never be read as an option.
type Name string

// UnmarshalText implements the grammar.
func (n *Name) UnmarshalText(text []byte) error {
	s := string(text)
	if len(s) > 255 || !madeOf(s, `-_.@+:$\`) || strings.HasPrefix(s, "-") {
		return errors.New(`must be a name of letters, digits and "-_.@+:" only`)
	}
	*n = Name(s)
	return nil
}

func madeOf(s, punctuation string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		alphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		return !alphanumeric && !strings.ContainsRune(punctuation, r)
	})
}
