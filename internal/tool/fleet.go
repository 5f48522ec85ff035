package tool

import "strings"

// The results of several hosts become one answer in one of two ways.
//
// By default they are compared, field by field and row by row. Sizes, rates, shares, durations, times and
// other fractions are expected to vary, and show as a range; all else is expected to be equal. A row is
// identified by all that is expected to be equal. The tag "fleet" says otherwise:
//
//	fleet:"key"     identifies a row
//	fleet:"line"    identifies a row of a list whose order matters
//	fleet:"same"    is expected to be equal
//	fleet:"varies"  shows as a range
//	fleet:"-"       means nothing on another host, like a pid
//
// A result that lists what was found or what happened is Tallied instead.

// Tallied is a result whose entries are counted across hosts.
type Tallied interface {
	// Tally gives the entries, and our own few words for this host, such as "with warnings".
	Tally() (verdict string, entries []Entry)
}

// Entry is one thing that was found on a host.
type Entry struct {
	// Key is equal for the entries that fold into one.
	Key string
	// Wildcard, if set, is a word of Key that stands for any one word in another entry's.
	Wildcard string
	// Rank puts the higher first. Within a rank, the entry of fewer hosts is first.
	Rank int64
	// Count, if set, is how often it happened.
	Count int

	// These are given to Printer.Section, and Lines and Next follow it.
	Tone              Tone
	Label, Title, Tag string
	Lines             [][2]string
	Next              []Next
}

// Shape is what texts have in common that differ only in numbers, addresses or a host's name.
func Shape(text, host string) string {
	words := strings.Fields(text)
	for i, word := range words {
		bare := strings.Trim(word[strings.LastIndexByte(word, '@')+1:], `"'():;,.`)
		if bare == host || strings.ContainsAny(word, "0123456789") && !strings.HasPrefix(bare, "/") {
			words[i] = "*"
		}
	}
	return strings.Join(words, " ")
}

// Widen raises the call's limit to the tool's FleetRows, but not beyond most, since rows that a host
// did not list cannot be compared. It returns the former limit, or 0 if that stays.
func (c Call) Widen(most int) (former int) {
	arg, limited := c.Tool.Arg(limitArg)
	// Without a cursor, a limit that the caller gave is part of the question: these 20 lines.
	if _, listed := c.Tool.Arg("cursor"); !limited || c.Large && !listed {
		return 0
	}
	field, rows := c.query.FieldByIndex(arg.index), min(c.Tool.FleetRows, most)
	if former = int(field.Int()); rows <= former {
		return 0
	}
	field.SetInt(int64(rows))
	return former
}

// Release frees the rows that Keep left out, for good.
func (t *Table[R]) Release() { t.Rows = append([]R{}, t.Rows...) }
