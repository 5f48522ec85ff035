package tool

import "github.com/auscult/auscult/internal/status"

// Answer is the envelope of one call.
type Answer struct {
	Tool    string   `json:"tool"`
	Results []Result `json:"results"`
}

// Result is the answer of one host. A call refused as a whole has one, with no host.
type Result struct {
	Host   string      `json:"host,omitempty"`
	Status status.Code `json:"status"`
	Error  string      `json:"error,omitempty"`
	// Untrusted marks content that came from a host.
	Untrusted  bool      `json:"untrusted"`
	Sources    []string  `json:"sources,omitempty"`
	Data       Data      `json:"data,omitempty"`
	Gaps       []Gap     `json:"gaps,omitempty"`
	Notes      []string  `json:"notes,omitempty"`
	Page       *PageInfo `json:"page,omitempty"`
	Redactions int       `json:"redactions"`
}

// Gap is something that could not be seen, and why.
type Gap struct {
	What string `json:"what"`
	Why  string `json:"why"`
}

// Answered reports whether every host produced data.
func (a Answer) Answered() bool {
	for _, r := range a.Results {
		if !r.Status.Answered() {
			return false
		}
	}
	return true
}

// Next is a call that an answer suggests.
type Next struct {
	Tool string            `json:"tool"`
	Args map[string]string `json:"args"`
}

// Layout is for a result whose text reads better than its fields would. Others are laid out from their
// json names: scalars as labelled lines, lists of structs as tables. There a field tagged text:"-" is
// left out, as is an empty field or column that has omitempty, and a nil pointer reads "?".
type Layout interface {
	Lay(p Printer)
}

// Printer writes an answer's text. Host text stays inside the line that it is given to.
type Printer interface {
	// Headline follows the host's name on the first line.
	Headline(text string)
	// Section starts a block. The label and the tag are our own words.
	Section(tone Tone, label, title, tag string)
	// Line is one labelled line of a block.
	Line(label, text string)
	// Next suggests a call, in the words of the caller's door.
	Next(call Next)
	// Chart words a series from zero up, with NaN for a gap: a sparkline for a person, and numbers for a model.
	Chart(values []float64, unit string) string
	// Fields lays out a struct, or a list of structs, in the default way.
	Fields(data Data)
}

// Tone is the colour of a section on a terminal.
type Tone int

// The tones.
const (
	Plain Tone = iota
	Caution
	Alarm
)

// Graded is a result with a severity, on which the CLI's --fail-on acts.
type Graded interface {
	// Reaches reports whether anything in it is at least this severe: "warning" or "critical".
	Reaches(severity string) bool
}
