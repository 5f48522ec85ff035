package linux

import (
	"strings"
	"time"
)

// Properties is what systemctl show prints of one unit. A name such as ExecStart can come several times.
type Properties map[string][]string

// ParseProperties reads systemctl show, which puts a blank line between units.
func ParseProperties(data []byte) []Properties {
	var units []Properties
	p := Properties{}
	for rest := string(data) + "\n\n"; rest != ""; {
		end := propertyEnd(rest)
		if name, value, ok := strings.Cut(rest[:end], "="); ok {
			p[name] = append(p[name], value)
		} else if end == 0 {
			if p.Text("Id") != "" {
				units = append(units, p)
			}
			p = Properties{}
		}
		rest = rest[end+1:]
	}
	return units
}

// propertyEnd finds the line break after the first property. Those inside a command's arguments are printed as they are.
func propertyEnd(s string) int {
	const opening, closing = "={ path=", " ; ignore_errors="
	end := strings.IndexByte(s, '\n')
	if strings.Contains(s[:end], opening) && !strings.Contains(s[:end], closing) {
		command, _, _ := strings.Cut(s[end:], opening)
		if at := strings.Index(command, closing); at >= 0 {
			end += at + strings.IndexByte(s[end+at:], '\n')
		}
	}
	return end
}

// Text is the first value of a property, or "".
func (p Properties) Text(name string) string {
	if values := p[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// List splits a property into words. Newer versions quote and escape a word as a shell would.
func (p Properties) List(name string) []string {
	var words []string
	for s := p.Text(name); s != ""; {
		var word string
		if s[0] != '"' {
			word, s, _ = strings.Cut(s, " ")
		} else {
			word, s = cutQuoted(s[1:])
		}
		if word != "" {
			words = append(words, word)
		}
	}
	return words
}

func cutQuoted(s string) (word, rest string) {
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '"' {
			return b.String(), s[i+1:]
		}
		if s[i] == '\\' && i+1 < len(s) {
			i++
		}
		b.WriteByte(s[i])
	}
	return b.String(), ""
}

// Time reads "Sat 2027-01-02 13:04:49 CET", which is in the host's zone. It is zero for "" and "n/a".
func (p Properties) Time(name string, zone *time.Location) time.Time {
	_, text, _ := strings.Cut(p.Text(name), " ")
	// The abbreviation settles the hour that repeats in autumn, where the zone knows it.
	if t, err := time.ParseInLocation(time.DateTime+" MST", text, zone); err == nil && (t.Location() == zone || t.Location() == time.UTC) {
		return t
	}
	t, _ := time.ParseInLocation(time.DateTime, text[:min(len(text), len(time.DateTime))], zone)
	return t
}

// Span reads a length of time such as "1min 30s". It is 0 for "infinity".
func (p Properties) Span(name string) time.Duration {
	const day = 24 * time.Hour
	var total time.Duration
	for part := range strings.FieldsSeq(p.Text(name)) {
		digits := strings.TrimRight(part, "abcdefghijklmnopqrstuvwxyz")
		var unit time.Duration
		switch part[len(digits):] {
		case "y":
			unit = 365*day + 6*time.Hour
		case "month":
			unit = 30*day + 630*time.Minute
		case "w":
			unit = 7 * day
		case "d":
			unit = day
		case "h":
			unit = time.Hour
		case "min":
			unit = time.Minute
		case "s":
			unit = time.Second
		case "ms":
			unit = time.Millisecond
		case "us":
			unit = time.Microsecond
		}
		total += time.Duration(decimal(digits) * float64(unit))
	}
	return total
}
