package tools

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/tool"
)

func lineIf(p tool.Printer, label, text string) {
	if text != "" {
		p.Line(label, text)
	}
}

// phrase joins the parts that are not empty.
func phrase(separator string, parts ...string) string {
	var b strings.Builder
	for _, part := range parts {
		if part != "" && b.Len() > 0 {
			b.WriteString(separator)
		}
		b.WriteString(part)
	}
	return b.String()
}

func labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return label + " " + text
}

// few lists the first names and counts the rest.
func few(names []string) string {
	const shown = 20
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

func clockOf(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return measure.Clock(t)
}

func nonZero(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

// layTable gives rows a section, if there are any.
func layTable[R any](p tool.Printer, label, title string, rows []R) {
	if len(rows) > 0 {
		p.Section(tool.Plain, label, title, "")
		p.Fields(&rows)
	}
}

// shownOf gives "3 files", or "3 of 10 files" for a list that was cut.
func shownOf(shown, total int, one, many string) string {
	if shown < total {
		return fmt.Sprintf("%d of %d %s", shown, total, many)
	}
	return measure.Count(total, one, many)
}
