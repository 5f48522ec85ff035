package diagnose

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/auscult/auscult/internal/measure"
)

func size(bytes int64) measure.Bytes { return measure.Bytes(bytes) }

func span(d time.Duration) measure.Seconds { return measure.Span(d.Round(time.Second)) }

// clock words a moment, leaving out today's date.
func (f *Facts) clock(t time.Time) string {
	if t = t.In(f.Now.Location()); t.Format(time.DateOnly) == f.Now.Format(time.DateOnly) {
		return t.Format("15:04:05 MST")
	}
	return measure.Clock(t)
}

// clip shortens text in the middle, since errors put their reason last.
func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	head, tail := most*3/5, len(text)-most*2/5
	for head > 0 && !utf8.RuneStart(text[head]) {
		head--
	}
	for tail < len(text) && !utf8.RuneStart(text[tail]) {
		tail++
	}
	return text[:head] + " … " + text[tail:]
}

// some lists the first few names.
func some(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// likely marks a link that is inferred.
func likely(inferred bool) string {
	if inferred {
		return "likely "
	}
	return ""
}

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}
