// Package approval lets a person say yes in a way that their account alone cannot: with the passphrase of
// an approver key, or a hardware key's touch. A yes is an OpenSSH signature over one Statement.
//
// A signature can be copied, so whoever acts on one must remember its nonce until it expires.
package approval

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"
)

// Purpose keeps a signature for one kind of act from serving another.
type Purpose string

// The purposes.
const (
	Apply Purpose = "apply"
	Undo  Purpose = "undo"
	Grant Purpose = "grant"
)

// Subject is what is approved.
type Subject struct {
	Purpose Purpose
	Host    string
	// Request is the Digest of the exact request.
	Request string
}

// Digest names a request by its bytes.
func Digest(request []byte) string {
	sum := sha256.Sum256(request)
	return "sha256:" + hex.EncodeToString(sum[:])
}

// Statement is what an approver signs.
type Statement struct {
	Subject
	Expires time.Time
	Nonce   string
}

// Until makes a statement with a fresh nonce.
func (s Subject) Until(expires time.Time) Statement {
	return Statement{s, expires.UTC().Truncate(time.Second), rand.Text()}
}

// The first line holds the format's version.
const layout = "auscult approval 1\npurpose %q\nhost %q\nrequest %q\nexpires %q\nnonce %q\n"

// Text is the bytes that are signed. A statement has exactly one text.
func (s Statement) Text() string {
	return fmt.Sprintf(layout, s.Purpose, s.Host, s.Request, s.Expires.UTC().Format(time.RFC3339), s.Nonce)
}

func parseStatement(text string) (s Statement, ok bool) {
	var expires string
	if _, err := fmt.Fscanf(strings.NewReader(text), layout, &s.Purpose, &s.Host, &s.Request, &expires, &s.Nonce); err != nil {
		return s, false
	}
	var err error
	s.Expires, err = time.Parse(time.RFC3339, expires)
	return s, err == nil && s.Nonce != "" && s.Text() == text
}

// Signed is a statement and its signature, as `ssh-keygen -Y verify -n auscult` takes them. It holds no secret.
type Signed struct {
	Statement string `json:"statement"`
	Signature string `json:"signature"`
}
