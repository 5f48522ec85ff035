package change

import "time"

// State is where a proposal stands.
type State string

// The states. Only a host can say Applied, Failed or Undone.
const (
	Pending  State = "pending"
	Rejected State = "rejected"
	Blocked  State = "blocked" // by the reviewer
	Expired  State = "expired"
	Applying State = "applying"
	Applied  State = "applied"
	Failed   State = "failed"
	Undoing  State = "undoing"
	Undone   State = "undone"
	// Unknown means that it may have taken effect, in whole or in part.
	Unknown State = "unknown"
)

// States lists them all.
func States() []State {
	return []State{Pending, Rejected, Blocked, Expired, Applying, Applied, Failed, Undoing, Undone, Unknown}
}

// Running reports whether the host is at work on it.
func (s State) Running() bool { return s == Applying || s == Undoing }

// Preview is what a request would do to a host as it is now. It is computed there, and holds no secret.
type Preview struct {
	Facts []Fact `json:"facts"`
	// Lines are a diff, or a package manager's steps.
	Lines []string `json:"lines,omitempty"`
	// Undo says what undoing would do, or why it cannot.
	Undo string `json:"undo,omitempty"`
}

// Fact is one labelled line of a preview.
type Fact struct {
	Label string `json:"label"`
	Text  string `json:"text"`
}

// Add appends a fact, unless it has no text.
func (p *Preview) Add(label, text string) {
	if text != "" {
		p.Facts = append(p.Facts, Fact{label, text})
	}
}

// Outcome is a host's account of one proposal.
type Outcome struct {
	State State `json:"state"`
	// Detail says why, in Auscult's words or a system program's.
	Detail string `json:"detail,omitempty"`
	// Approver and Nonce are those of the last approval that was acted on.
	Approver string    `json:"approver,omitempty"`
	Nonce    string    `json:"nonce,omitempty" text:"-"`
	Ended    time.Time `json:"ended,omitzero"`
	// Output is the end of what its program printed. It is for a person: a script's is the model's own text.
	Output []string `json:"output,omitempty"`
}

// Facts words an outcome, and its recheck if there is one.
func (o Outcome) Facts(recheck *Recheck) []Fact {
	var p Preview
	p.Add("approver", o.Approver)
	p.Add("detail", o.Detail)
	for _, line := range o.Output {
		p.Add("output", line)
	}
	if recheck != nil {
		return append(p.Facts, recheck.Facts()...)
	}
	return p.Facts
}

// Report is a host's answer to any step.
type Report struct {
	Outcome
	// Machine is the host's own name and identity, as an approval names it.
	Machine string `json:"machine,omitempty" mask:"version"`
	// Pin changes whenever the target does. It cannot be used to test a guess at the target's content.
	Pin     string  `json:"pin,omitempty"`
	Preview Preview `json:"preview,omitzero"`
}

// Verdict is a reviewer's opinion. It can block a proposal, and never approve one.
type Verdict struct {
	Block bool `json:"block"`
	// Text is for the approver, and is never given to a model.
	Text string `json:"text"`
}
