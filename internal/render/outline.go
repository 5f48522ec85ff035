package render

import (
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

// Outline is one host's answer as its text has it, but in parts, for a page to lay out. It survives JSON.
type Outline struct {
	Host   string      `json:"host,omitempty"`
	Status status.Code `json:"status"`
	// Headline may hold host text. Error stands in its place if there is no answer.
	Headline string         `json:"headline,omitempty"`
	Error    string         `json:"error,omitempty"`
	Blocks   []Block        `json:"blocks,omitempty"`
	Gaps     []tool.Gap     `json:"gaps,omitempty"`
	Notes    []string       `json:"notes,omitempty"`
	Page     *tool.PageInfo `json:"page,omitempty"`
}

// Block is a heading, if it has a Label or a Title, and then lines, a table and suggested calls.
type Block struct {
	Tone    tool.Tone   `json:"tone,omitempty"`
	Label   string      `json:"label,omitempty"`
	Title   string      `json:"title,omitempty"`
	Tag     string      `json:"tag,omitempty"`
	Lines   [][2]string `json:"lines,omitempty"`
	Columns []Column    `json:"columns,omitempty"`
	Rows    [][]string  `json:"rows,omitempty"`
	Next    []tool.Next `json:"next,omitempty"`
}

// Column heads a column of a table.
type Column struct {
	Title   string `json:"title"`
	Numeric bool   `json:"numeric,omitempty"`
}

// OutlineOf takes a result apart.
func OutlineOf(r tool.Result) Outline {
	o := &outliner{Outline{Host: r.Host, Status: r.Status, Error: r.Error, Gaps: r.Gaps, Notes: r.Notes, Page: r.Page}}
	if r.Status.Answered() {
		lay(o, r.Data)
		o.out.Headline = headline(r, o.out.Headline)
	}
	return o.out
}

// outliner implements tool.Printer.
type outliner struct{ out Outline }

// open is the block that takes more. A table ends its block, so that the order holds.
func (o *outliner) open() *Block {
	if n := len(o.out.Blocks); n == 0 || o.out.Blocks[n-1].Columns != nil {
		o.out.Blocks = append(o.out.Blocks, Block{})
	}
	return &o.out.Blocks[len(o.out.Blocks)-1]
}

func (o *outliner) Headline(text string) { o.out.Headline = Escape(text) }

func (o *outliner) Section(tone tool.Tone, label, title, tag string) {
	o.out.Blocks = append(o.out.Blocks, Block{Tone: tone, Label: label, Title: Escape(title), Tag: tag})
}

func (o *outliner) Line(label, text string) {
	b := o.open()
	b.Lines = append(b.Lines, [2]string{Escape(label), Escape(text)})
}

func (o *outliner) Next(call tool.Next) {
	b := o.open()
	b.Next = append(b.Next, call)
}

func (*outliner) Chart(values []float64, _ string) string { return sparkline(values) }

func (o *outliner) Fields(data tool.Data) { layFields(o, data) }

func (o *outliner) table(columns []column) {
	if len(columns) == 0 {
		return
	}
	b := o.open()
	b.Rows = make([][]string, len(columns[0].cells))
	for _, c := range columns {
		b.Columns = append(b.Columns, Column{label(c.title), c.numeric})
		for i, cell := range c.cells {
			b.Rows[i] = append(b.Rows[i], cell)
		}
	}
}
