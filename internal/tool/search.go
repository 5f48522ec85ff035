package tool

import (
	"path"
	"strings"

	"github.com/auscult/auscult/internal/mask"
)

// Search is text to look for. It is held against a value as an answer would show that, redacted and masked,
// or match and no-match would spell out what is hidden.
type Search struct {
	Text
	mask *mask.Masker
	// wanted is the text as an answer would show it, and lower is that in lower case.
	wanted, lower string
}

// UnmarshalText implements the grammar.
func (s *Search) UnmarshalText(text []byte) error {
	s.want(string(text))
	return s.Text.UnmarshalText(text)
}

func (s *Search) want(text string) { s.wanted, s.lower = text, strings.ToLower(text) }

// In reports whether a value holds the text, in any case. Empty text is in everything.
func (s Search) In(value string) bool {
	return s.holds(value, func(shown string) bool { return strings.Contains(strings.ToLower(shown), s.lower) })
}

// Fits reports whether a name matches the text as a glob.
func (s Search) Fits(name string) bool {
	return s.holds(name, func(shown string) bool {
		fits, _ := path.Match(s.wanted, shown) // a bad pattern fits nothing
		return fits
	})
}

// InFailedLogin is In for the name that was tried, which no pattern can tell from an account's, and its source.
func (s Search) InFailedLogin(name, from string) bool {
	return s.Text == "" || s.In(s.mask.FailedLogin(name)+" "+from)
}

func (s Search) holds(value string, test func(shown string) bool) bool {
	// Without stand-ins, hiding only takes text away, so the raw value can preselect.
	return s.Text == "" || (s.mask != nil || test(value)) && test(s.mask.Screen(value))
}
