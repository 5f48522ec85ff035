package approval

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/status"
)

// Approver is one line of a list. A person may have several keys.
type Approver struct {
	Name string
	key  ssh.PublicKey
}

// NewApprover pairs a name with a public key as OpenSSH writes it.
func NewApprover(name, publicKey string) (Approver, error) {
	if err := checkName(name); err != nil {
		return Approver{}, err
	}
	key, _, options, _, err := ssh.ParseAuthorizedKey([]byte(publicKey))
	if err != nil {
		return Approver{}, errors.New("expected a name, then an OpenSSH public key")
	}
	for _, option := range options {
		if option != onlyOurs {
			return Approver{}, fmt.Errorf("the option %s is not supported; remove it", option)
		}
	}
	return Approver{name, key}, checkType(key)
}

// checkName accepts user names and e-mail addresses, which mean nothing special to OpenSSH or sh.
func checkName(name string) error {
	if name == "" || len(name) > 254 || strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.@+") != "" {
		return fmt.Errorf("%q cannot name an approver; use letters, digits and _-.@+", name)
	}
	return nil
}

const onlyOurs = `namespaces="` + Namespace + `"`

// Line is the approver as a list holds it.
func (a Approver) Line() string {
	return a.Name + " " + onlyOurs + " " + string(ssh.MarshalAuthorizedKey(a.key))
}

// Fingerprint is the key's, as ssh-keygen -l prints it.
func (a Approver) Fingerprint() string { return ssh.FingerprintSHA256(a.key) }

// List is who may approve, in the format of OpenSSH's allowed signers.
type List struct {
	File      string
	Approvers []Approver
}

// ParseList reads a list. One key has one name, or its holder could be a second approver to themselves.
func ParseList(file string, data []byte) (List, error) {
	l := List{File: file}
	data, err := config.Text(data)
	if err != nil {
		return List{}, fmt.Errorf("%s: %w", file, err)
	}
	for i, line := range strings.Split(string(data), "\n") {
		fields := strings.Fields(line)
		if len(fields) == 0 || strings.HasPrefix(fields[0], "#") {
			continue
		}
		a, err := NewApprover(fields[0], strings.Join(fields[1:], " "))
		if err != nil {
			return List{}, fmt.Errorf("%s:%d: %w", file, i+1, err)
		}
		if name, ok := l.nameOf(a.key); ok && name != a.Name {
			return List{}, fmt.Errorf("%s:%d: this key is already that of %s; give each key one name", file, i+1, name)
		}
		l.Approvers = append(l.Approvers, a)
	}
	return l, nil
}

// readList reads a list whoever owns it. A missing file lists nobody.
func readList(file string) (List, error) {
	data, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return List{}, fmt.Errorf("the list of approvers: %w", err)
	}
	return ParseList(file, data)
}

// HostList reads the host's list, if only root could have written it. A gate trusts no other.
func HostList() (List, error) {
	file, err := config.RootOwned(config.HostApprovers)
	if errors.Is(err, fs.ErrNotExist) {
		return List{File: config.HostApprovers}, nil
	} else if err != nil {
		return List{}, fmt.Errorf("the list of approvers: %w", err)
	}
	return readList(file)
}

// LocalList reads the list for what this account does itself: the host's if there is one, else the user's own.
func LocalList() (List, error) {
	if _, err := os.Lstat(config.HostApprovers); !errors.Is(err, fs.ErrNotExist) {
		return HostList()
	}
	_, file, err := config.ApproverFiles()
	if err != nil {
		return List{}, err
	}
	return readList(file)
}

// Text is the list as a file holds it.
func (l List) Text() string {
	var b strings.Builder
	for _, a := range l.Approvers {
		b.WriteString(a.Line())
	}
	return b.String()
}

// Has reports whether an approver's key is listed.
func (l List) Has(a Approver) bool {
	_, ok := l.nameOf(a.key)
	return ok
}

func (l List) nameOf(key ssh.PublicKey) (string, bool) {
	i := slices.IndexFunc(l.Approvers, func(a Approver) bool { return bytes.Equal(a.key.Marshal(), key.Marshal()) })
	if i < 0 {
		return "", false
	}
	return l.Approvers[i].Name, true
}

// Approval is a statement that a listed approver signed.
type Approval struct {
	Statement
	Approver string
}

// Why Verify refuses. Each has the status "denied".
var (
	ErrInvalid  = errors.New("the approval's signature is not valid")
	ErrUnlisted = errors.New("the approval's key is not an approver's")
	ErrMismatch = errors.New("the approval is for something else")
	ErrExpired  = errors.New("the approval has expired")
)

// Verify checks that a listed approver signed exactly this subject, and that the statement is still in force.
// One that would last for longer than maxLife from now is refused too; leave room for clocks that differ.
func (l List) Verify(s Signed, want Subject, now time.Time, maxLife time.Duration) (Approval, error) {
	refuse := func(format string, args ...any) (Approval, error) {
		return Approval{}, status.Errorf(status.Denied, format, args...)
	}
	key, err := signer(s.Statement, s.Signature)
	if err != nil {
		return refuse("%w: %w", ErrInvalid, err)
	}
	name, listed := l.nameOf(key)
	if !listed {
		return refuse("%w; add %s to %s", ErrUnlisted, ssh.FingerprintSHA256(key), l.File)
	}
	got, ok := parseStatement(s.Statement)
	switch {
	case !ok:
		return refuse("%w: its statement is not in a format that this version knows", ErrInvalid)
	case got.Purpose != want.Purpose || got.Host != want.Host:
		return refuse("%w: %s on %q, not %s on %q", ErrMismatch, got.Purpose, got.Host, want.Purpose, want.Host)
	case got.Request != want.Request:
		return refuse("%w: the request is not the one that was signed", ErrMismatch)
	case !now.Before(got.Expires):
		return refuse("%w, at %s; approve again", ErrExpired, got.Expires.Format(time.RFC3339))
	case got.Expires.Sub(now) > maxLife:
		return refuse("%w: it would last until %s, longer than %s; check both clocks", ErrInvalid, got.Expires.Format(time.RFC3339), maxLife)
	}
	return Approval{got, name}, nil
}
