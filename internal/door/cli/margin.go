package cli

import (
	"fmt"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// continued is the margin of a line's later rows.
const continued = "      : "

// columns is the width of the terminal, or zero if there is none.
func (s *desk) columns() (n int) {
	if f, ok := s.Stdout.(*os.File); ok {
		n, _, _ = term.GetSize(int(f.Fd()))
	}
	return n
}

func (s *desk) printBehind(first, later, line string) {
	_, _ = fmt.Fprintln(s.Stdout, fold(s.columns(), first, later, line))
}

// fold breaks a line before the terminal would, so that no row of it can start with a margin of its own making.
// Terminals differ on widths, so all that is not ASCII counts as two columns.
func fold(columns int, first, later, line string) string {
	var rows strings.Builder
	rows.WriteString(first)
	used := len(first)
	for _, r := range line {
		width := func() int {
			if r == '\t' {
				return 8 - used%8
			} else if r > unicode.MaxASCII {
				return 2
			}
			return 1
		}
		if columns > len(later) && used+width() > columns {
			rows.WriteString("\n" + later)
			used = len(later)
		}
		rows.WriteRune(r)
		used += width()
	}
	return rows.String()
}
