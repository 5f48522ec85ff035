// Package apply is the only code in Auscult that changes a host. It previews a request on this machine, and carries
// it out once for a valid approval. It writes down what it is about to do before it does it, so that whoever
// asks after a crash learns what happened, or that this cannot be known.
package apply

import (
	"github.com/auscult/auscult/internal/approval"
	"github.com/auscult/auscult/internal/mask"
	"github.com/auscult/auscult/internal/policy"
)

// Site is this machine, as one caller may change it.
type Site struct {
	// Dir holds the ledger: each proposal's record, used nonces and saved copy.
	Dir    string
	Caller string
	Rules  policy.Changes
	// MayWrite judges a path that holds no link.
	MayWrite func(path string) error
	// ShowText allows command lines in previews.
	ShowText  bool
	Mask      *mask.Masker
	Approvers func() (approval.List, error)
}
