package report

import (
	"fmt"
	"strings"

	"github.com/auscult/auscult/internal/chart"
	"github.com/auscult/auscult/internal/diagnose"
)

// Markdown puts all host text in code, where no tracker reads it as markup, a link or a mention.
func (r Report) Markdown() string {
	var m markdown
	fmt.Fprintf(&m, "# Report on %s\n\n", code(r.Host))
	r.write(&m)
	m.WriteString(r.credit() + "\n")
	return m.String()
}

type markdown struct{ strings.Builder }

// fence is a run of backticks, at least n long, that the text does not hold.
func fence(text string, n int) string {
	ticks := strings.Repeat("`", n)
	for strings.Contains(text, ticks) {
		ticks += "`"
	}
	return ticks
}

func code(text string) string {
	if ticks := fence(text, 1); text != "" {
		return ticks + " " + text + " " + ticks
	}
	return ""
}

func (m *markdown) heading(text string)   { m.WriteString("## " + text + "\n\n") }
func (m *markdown) paragraph(text string) { m.WriteString(code(text) + "\n\n") }

func (m *markdown) block(text string) {
	fmt.Fprintf(m, "%s\n%s%[1]s\n\n", fence(text, 3), text)
}

func (m *markdown) finding(f diagnose.Finding, lines [][2]string) {
	fmt.Fprintf(m, "### %s\n\n", code(string(f.Severity)+": "+f.Title))
	var b strings.Builder
	for _, line := range append(lines, [2]string{"id", f.ID}) {
		fmt.Fprintf(&b, "%-8s %s\n", line[0], line[1])
	}
	m.block(b.String())
}

// table is a block, because a "|" ends a cell even inside code.
func (m *markdown) table(_ []string, rows [][]string) {
	var b strings.Builder
	for _, row := range rows {
		last := len(row) - 1
		b.WriteString(strings.Join(row[:last], "  ") + "  (" + row[last] + ")\n")
	}
	m.block(b.String())
}

// meters adds nothing to the table of file systems that follows.
func (*markdown) meters([]chart.Gauge) {}

func (m *markdown) charts(_ []chart.Series, asText string) { m.block(asText) }
