package wire

import (
	"github.com/auscult/auscult/internal/approval"
	"github.com/auscult/auscult/internal/change"
)

// Op is one step in the life of a proposal.
type Op string

// The steps. Only Apply changes the host, and only with an approval.
const (
	Propose Op = "propose"
	Show    Op = "show"
	Apply   Op = "apply"
	Reject  Op = "reject"
	Status  Op = "status"
)

// Step goes with the tool and the arguments of a proposal, and says what to do about it. Its answer is a change.Report.
type Step struct {
	Op Op        `json:"op"`
	ID change.ID `json:"id"`
	// Undo makes Show and Apply about taking the change back.
	Undo bool `json:"undo,omitempty"`
	// Owner is the client's name for the requester. OtherApprover asks that they not be the approver.
	Owner         string `json:"owner,omitempty"`
	OtherApprover bool   `json:"other_approver,omitempty"`
	// Nameless says that Owner is only a provider's id, so the same person may be an approver under their address.
	Nameless bool `json:"nameless,omitempty"`
	// Pin and Approval, with Apply, are the state that the approver was shown, and their signature.
	Pin      string          `json:"pin,omitempty"`
	Approval approval.Signed `json:"approval,omitzero"`
	// Void, with Status, is the nonce of an approval that may be lost on its way. If it has not come, it never counts.
	Void string `json:"void,omitempty"`
	// Wait, with Status, holds the answer while the change runs, until the call's time is nearly up.
	Wait bool `json:"wait,omitempty"`
}

// Subject is what must be signed to apply a request on a machine.
func (s Step) Subject(machine string, r change.Request) approval.Subject {
	subject := approval.Subject{Purpose: approval.Apply, Host: machine, Request: r.Digest(s.ID, s.Pin)}
	if s.Undo {
		subject.Purpose = approval.Undo
	}
	return subject
}
