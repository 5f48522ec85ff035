// Package approvaltest makes real approver keys for tests.
package approvaltest

import (
	"testing"

	"github.com/auscult/auscult/internal/approval"
)

// Passphrase opens every key that New makes.
const Passphrase = "a passphrase for tests"

// Key is an approver with their key, both locked and open.
type Key struct {
	approval.Approver
	Signer  approval.Signer
	Private []byte
}

// New makes a key. Its passphrase is slow to check by design, so share one among subtests.
func New(t testing.TB, name string) Key {
	t.Helper()
	var k Key
	private, public, err := approval.NewKey(Passphrase)
	if k.Private = private; err == nil {
		k.Approver, err = approval.NewApprover(name, public)
	}
	if err == nil {
		k.Signer, err = approval.Unlock(private, Passphrase)
	}
	if err != nil {
		t.Fatal(err)
	}
	return k
}

// List has just this approver.
func (k Key) List() approval.List {
	return approval.List{File: "approvers", Approvers: []approval.Approver{k.Approver}}
}

// Sign signs a statement.
func (k Key) Sign(t testing.TB, s approval.Statement) approval.Signed {
	t.Helper()
	signed, err := k.Signer.Sign(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	return signed
}
