package tool

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/measure"
)

// Change is the risk of a proposal: it shows a preview, and leaves a request for a person to decide.
const Change Risk = "change"

// Proposer is the query of a tool that proposes a change.
type Proposer interface {
	Request() change.Request
}

// DefineProposal declares a tool that only words a request. It is never given a host: the engine previews the request.
func DefineProposal[Q Proposer](spec Spec) *Tool {
	spec.Risk, spec.Toolset = Change, change.Toolset
	return Define(spec, func(context.Context, host.Host, Q) (Proposal, error) {
		return Proposal{}, errors.New("a proposal is not run")
	})
}

// Proposal gives the request of a call that is one.
func (c Call) Proposal() (change.Request, bool) {
	if q, ok := reflect.TypeAssert[Proposer](c.query); ok {
		return q.Request(), true
	}
	return change.Request{}, false
}

// Body is a file's content or a script: any text. change.Request bounds it.
type Body string

// UnmarshalText implements the grammar.
func (b *Body) UnmarshalText(text []byte) error {
	*b = Body(text)
	return nil
}

// Proposal is the answer of each tool that proposes.
type Proposal struct {
	ID      change.ID      `json:"id"`
	Title   string         `json:"title"`
	State   change.State   `json:"state"`
	Preview change.Preview `json:"preview"`
	Expires time.Time      `json:"expires"`
	// URL is the page on which it can be approved, if there is one.
	URL string `json:"url,omitempty" mask:"version"`
}

// Lay implements Layout.
func (r *Proposal) Lay(p Printer) {
	p.Headline("proposal " + string(r.ID) + ": " + r.Title + "; nothing has changed yet")
	for _, f := range r.Preview.Facts {
		p.Line(f.Label, f.Text)
	}
	p.Line("undo", r.Preview.Undo)
	how := "with: auscult approve " + string(r.ID)
	if r.URL != "" {
		how = "at " + r.URL
	}
	p.Line("approval", "a person can give it until "+measure.Clock(r.Expires)+", "+how)
	if len(r.Preview.Lines) > 0 {
		p.Section(Plain, "preview", "", "")
	}
	for _, line := range r.Preview.Lines {
		p.Line("", line)
	}
}

// ChangeEntry is where a proposal stands. It holds none of the text that was proposed, nor a script's output.
type ChangeEntry struct {
	ID       change.ID       `json:"id"`
	Host     string          `json:"host"`
	Title    string          `json:"title"`
	State    change.State    `json:"state"`
	Created  time.Time       `json:"created"`
	Approver string          `json:"approver,omitempty"`
	Detail   string          `json:"detail,omitempty"`
	Output   []string        `json:"output,omitempty"`
	Recheck  *change.Recheck `json:"recheck,omitempty"`
}

// Diagnosed is a result that a recheck can compare.
type Diagnosed interface {
	Checkup() change.Checkup
}
