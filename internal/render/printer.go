package render

import (
	"strings"
	"unicode/utf8"

	"github.com/auscult/auscult/internal/tool"
)

// printer implements tool.Printer.
type printer struct {
	style    Style
	headline string
	text     strings.Builder
	// lines wait until their block ends, so that their labels align.
	lines [][2]string
}

const (
	bold   = "1"
	dim    = "2"
	red    = "1;31"
	yellow = "1;33"
	indent = "  "
)

func (p *printer) paint(code, text string) string {
	if !p.style.Colour || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// Headline implements tool.Printer.
func (p *printer) Headline(text string) { p.headline = Escape(text) }

// Section implements tool.Printer.
func (p *printer) Section(tone tool.Tone, label, title, tag string) {
	p.flush()
	code := bold
	switch tone {
	case tool.Alarm:
		code = red
	case tool.Caution:
		code = yellow
	case tool.Plain:
	}
	if p.style.Person && title != "" {
		p.text.WriteByte('\n')
	}
	p.text.WriteString(p.paint(code, label))
	if title != "" {
		p.text.WriteString(spaces(8-len(label)) + "  " + Escape(title))
	}
	if tag != "" {
		p.text.WriteString("  " + p.paint(dim, "["+tag+"]"))
	}
	p.text.WriteByte('\n')
}

// Line implements tool.Printer.
func (p *printer) Line(label, text string) {
	p.lines = append(p.lines, [2]string{Escape(label), Escape(text)})
}

func (p *printer) flush() {
	widest := 0
	for _, line := range p.lines {
		widest = max(widest, min(width(line[0]), maxPadding))
	}
	for _, line := range p.lines {
		p.text.WriteString(indent)
		if widest > 0 {
			p.text.WriteString(p.paint(dim, line[0]))
			if line[1] != "" {
				p.text.WriteString(spaces(widest-width(line[0])) + "  ")
			}
		}
		p.text.WriteString(line[1])
		p.text.WriteByte('\n')
	}
	p.lines = p.lines[:0]
}

// maxPadding keeps one long cell from widening every row.
const maxPadding = 40

type column struct {
	title   string
	cells   []string
	numeric bool
}

func (p *printer) table(columns []column) {
	p.flush()
	if len(columns) == 0 {
		return
	}
	widths := make([]int, len(columns))
	for i, c := range columns {
		widths[i] = len(c.title)
		for _, cell := range c.cells {
			if w := width(cell); w <= maxPadding {
				widths[i] = max(widths[i], w)
			}
		}
	}
	var line []byte
	for row := -1; row < len(columns[0].cells); row++ {
		line = line[:0]
		for i, c := range columns {
			cell := c.title
			if row >= 0 {
				cell = c.cells[row]
			}
			last := i == len(columns)-1
			if !last {
				cell = strings.ReplaceAll(cell, "\t", `\t`)
			}
			line = append(line, indent...)
			if c.numeric {
				line = append(line, spaces(widths[i]-width(cell))...)
			}
			if line = append(line, cell...); !c.numeric && !last {
				line = append(line, spaces(widths[i]-width(cell))...)
			}
		}
		if text := strings.TrimRight(string(line), " "); row < 0 {
			p.text.WriteString(p.paint(dim, text))
		} else {
			p.text.WriteString(text)
		}
		p.text.WriteByte('\n')
	}
}

func width(s string) int { return utf8.RuneCountInString(s) }

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }
