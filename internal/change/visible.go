package change

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Visible writes one line so that no two lines look alike by what is hidden in them. Controls, invisible and bidi
// characters, odd spaces, blanks at the end and the bracket that marks all these become ⟨U+XXXX⟩.
func Visible(line string) string {
	var b strings.Builder
	end := len(strings.TrimRight(line, " \t"))
	for i, r := range line {
		if i >= end || hidden(r) {
			fmt.Fprintf(&b, "⟨U+%04X⟩", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func hidden(r rune) bool {
	const blankBraille = 0x2800
	return r != '\t' && !unicode.IsPrint(r) || r == '⟨' || r == utf8.RuneError || r == blankBraille ||
		unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

// Block is one text of a request, line by line.
type Block struct {
	Label string   `json:"label"`
	Lines []string `json:"lines"`
	// Note counts the lines, and warns of what the eye would miss.
	Note string `json:"note"`
}

// Blocks gives the request's texts for an approver: whole, not redacted, and Visible.
func (r Request) Blocks() []Block {
	switch r.Kind {
	case Write:
		return []Block{block("content", r.Text)}
	case Edit:
		return []Block{block("old text", r.Old), block("new text", r.Text)}
	case Script:
		return []Block{block("script", r.Text)}
	case Unit, Package, Signal:
	}
	return nil
}

func block(label, text string) Block {
	b, longest := Block{Label: label}, 0
	for line := range strings.Lines(text) {
		longest = max(longest, utf8.RuneCountInString(strings.TrimSuffix(line, "\n")))
		b.Lines = append(b.Lines, Visible(strings.TrimSuffix(line, "\n")))
	}
	if b.Note = strconv.Itoa(len(b.Lines)) + " lines"; len(b.Lines) == 1 {
		b.Note = "1 line"
	}
	if usual := 200; longest > usual { // its start may have left the screen
		b.Note += fmt.Sprintf(", THE LONGEST HAS %d CHARACTERS", longest)
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		b.Note += ", no line break at the end"
	}
	if strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && hidden(r) }) {
		b.Note += ", HOLDS HIDDEN CHARACTERS"
	}
	if strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII && !hidden(r) }) {
		b.Note += ", not all ASCII"
	}
	return b
}
