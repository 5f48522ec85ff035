// Package change describes proposed changes: what is asked, what it would do, and how it ended. It does no I/O, and
// nothing in it can apply one.
package change

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/auscult/auscult/internal/redact"
)

// Toolset is the name under which the operator enables proposals.
const Toolset = "change"

const (
	// Lifetime is how long a proposal waits for its approval.
	Lifetime = 24 * time.Hour
	// ApprovalLife is how long an approval may take to reach its host.
	ApprovalLife = 5 * time.Minute
	// Memory is how long a change is remembered, and so how long it can be undone.
	Memory = 30 * 24 * time.Hour
	// MaxText bounds each text of a request.
	MaxText = 256 << 10
	// MaxFile bounds the file that it changes.
	MaxFile = 4 << 20
)

// Kind is a kind of proposal.
type Kind string

// The kinds.
const (
	Write   Kind = "write"
	Edit    Kind = "edit"
	Unit    Kind = "unit"
	Package Kind = "package"
	Signal  Kind = "signal"
	Script  Kind = "script"
)

// Request is exactly what is asked. Which fields it has depends on its kind.
type Request struct {
	Kind Kind `json:"kind"`
	// Target is the path, unit or package.
	Target string `json:"target,omitempty"`
	// Action is the verb, the signal or the script's language.
	Action string `json:"action,omitempty"`
	PID    int    `json:"pid,omitempty"`
	// Text is the file's content, the replacement for Old, or the script.
	Text       string `json:"text,omitempty"`
	Old        string `json:"old,omitempty"`
	CreateDirs bool   `json:"create_dirs,omitempty"`
}

// Check refuses what could not be shown to an approver as it is, and a redacted view that is being written back.
func (r Request) Check() error {
	for _, text := range []string{r.Target, r.Text, r.Old} {
		switch {
		case len(text) > MaxText:
			return fmt.Errorf("a proposal's text is limited to %d KiB; edit a part instead", MaxText>>10)
		case !utf8.ValidString(text) || strings.Contains(text, "\x00"):
			return errors.New("a proposal must be UTF-8 text with no NUL byte")
		case strings.Contains(text, redact.Mark):
			return errors.New("the proposal holds a redaction mark, which is not what the host has; edit only the text around it")
		}
	}
	if r.Kind == Edit && r.Old == r.Text {
		return errors.New("old_text and new_text are the same")
	}
	return nil
}

// Title names the request in a line. It repeats none of the request's free text.
func (r Request) Title() string {
	switch r.Kind {
	case Unit, Package:
		return r.Action + " " + r.Target
	case Signal:
		return "send " + strings.ToUpper(r.Action) + " to pid " + strconv.Itoa(r.PID)
	case Script:
		return "run a " + r.Action + " script as root"
	case Write, Edit:
	}
	return string(r.Kind) + " " + r.Target
}

// Digest names exactly this request, under this id, on a target in this state. It is what an approver signs.
func (r Request) Digest(id ID, pin string) string {
	text, _ := json.Marshal(r) // plain strings and numbers always encode
	return "sha256:" + Sum("auscult change 1", string(id), string(text), pin)
}

// Sum hashes texts so that no two lists give one result.
func Sum(texts ...string) string {
	h := sha256.New()
	for _, text := range texts {
		_, _ = fmt.Fprintf(h, "%d:%s", len(text), text) // a hash never fails
	}
	return hex.EncodeToString(h.Sum(nil))
}

const idLength = 10

// ID names a proposal, on the client and on its host.
type ID string

// NewID makes one that nobody can guess.
func NewID() ID { return ID(strings.ToLower(rand.Text()[:idLength])) }

// UnmarshalText accepts only what is safe as a file's name.
func (id *ID) UnmarshalText(text []byte) error {
	s := strings.ToLower(string(text))
	if len(s) != idLength || strings.Trim(s, "abcdefghijklmnopqrstuvwxyz234567") != "" {
		return fmt.Errorf("must be the %d letters and digits that a proposal was given", idLength)
	}
	*id = ID(s)
	return nil
}
