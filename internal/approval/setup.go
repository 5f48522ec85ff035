package approval

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Setup makes a person an approver.
type Setup struct {
	Name string
	// Key and List are files. A key that exists is kept.
	Key, List string
	Hardware  bool
}

// Run makes the key, and adds it to the list.
func (s Setup) Run(ctx context.Context, p Person) (Approver, error) {
	list, err := readList(s.List)
	if err = errors.Join(err, checkName(s.Name), os.MkdirAll(filepath.Dir(s.Key), 0o700), os.MkdirAll(filepath.Dir(s.List), 0o700)); err != nil {
		return Approver{}, err
	}
	if _, err := os.Lstat(s.Key); errors.Is(err, fs.ErrNotExist) {
		passphrase, err := s.makeKey(ctx, p)
		if err != nil {
			return Approver{}, err
		}
		p.Ask = func(string) (string, error) { return passphrase, nil }
	}
	a, err := s.prove(ctx, p)
	if err != nil {
		return a, err
	}
	if name, ok := list.nameOf(a.key); ok {
		return Approver{name, a.key}, nil
	}
	list.Approvers = append(list.Approvers, a)
	return a, os.WriteFile(s.List, []byte(list.Text()), 0o600)
}

func (s Setup) makeKey(ctx context.Context, p Person) (passphrase string, err error) {
	if s.Hardware {
		// Every FIDO key has ECDSA; not all have Ed25519.
		if err := keygen(ctx, p.Out, "-t", "ecdsa-sk", "-N", "", "-C", keyComment, "-f", s.Key).Run(); err != nil {
			return "", fmt.Errorf("no hardware key was enrolled: ssh-keygen: %w; plug one in, or leave out --hardware", err)
		}
		return "", nil
	}
	passphrase, err = p.Ask(fmt.Sprintf("New passphrase (%d characters or more): ", minPassphrase))
	if err != nil {
		return "", err
	}
	private, public, err := NewKey(passphrase)
	if err != nil {
		return "", err
	}
	if again, err := p.Ask("The same again: "); err != nil || again != passphrase {
		return "", errors.Join(err, errors.New("the passphrases differ, so no key was made"))
	}
	return passphrase, errors.Join(os.WriteFile(s.Key+".pub", []byte(public), 0o600), os.WriteFile(s.Key, private, 0o600))
}

// prove has the key sign, so that one which somebody else left at that path is never listed as the person's.
func (s Setup) prove(ctx context.Context, p Person) (Approver, error) {
	key, err := Open(s.Key, p)
	if err != nil {
		return Approver{}, err
	}
	signed, err := key.Sign(ctx, Statement{})
	if err != nil {
		return Approver{}, err
	}
	public, err := signer(signed.Statement, signed.Signature)
	return Approver{s.Name, public}, err
}
