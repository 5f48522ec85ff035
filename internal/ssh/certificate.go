package ssh

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// CertifiedGate is the program that starts the gate for the holder of a certificate. Both the certificate
// and the host force it, so sshd needs the two to be the same.
const CertifiedGate = "/usr/local/libexec/auscult/certified-gate"

// Claim is what one certificate says.
type Claim struct {
	// Caller has been through CallerName.
	Caller string
	// Host is our name for the host, and Account the user there.
	Host, Account string
	// Gate forces CertifiedGate.
	Gate bool
}

// Credential is a new private key and its certificate, as OpenSSH keeps them in files.
type Credential struct{ Key, Certificate []byte }

// Authority signs a certificate.
type Authority func(context.Context, Claim) (Credential, error)

// CallerName spells a user's name so that it is one word to a shell and in a log. No two names give the same.
func CallerName(user string) string {
	var name strings.Builder
	for i, c := range []byte(user) {
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || i > 0 && strings.IndexByte("@._+:-", c) >= 0 {
			name.WriteByte(c)
		} else {
			fmt.Fprintf(&name, "%%%02X", c)
		}
	}
	return name.String()
}

// Certify returns the client for one login, with a key and a certificate of its own if there is an Authority.
// forget removes them, and is due as soon as the login has succeeded or failed.
func (c Client) Certify(ctx context.Context) (_ Client, forget func(), err error) {
	if c.Authority == nil {
		return c, func() {}, nil
	}
	if c.Claim.Host, c.Claim.Account = c.Name, c.User; c.User == "" {
		settings, err := c.Settings(ctx)
		if err != nil {
			return c, nil, err
		}
		c.Claim.Account = settings["user"]
	}
	credential, err := c.Authority(ctx, c.Claim)
	if err != nil {
		return c, nil, err
	}
	dir, err := os.MkdirTemp("", "auscult-login-")
	if err == nil {
		forget = func() { _ = os.RemoveAll(dir) } // what stays expires within minutes
		c.Key = filepath.Join(dir, "id_ed25519")
		// The certificate stands as the key's public half: ssh ignores a -cert.pub once its configuration has any CertificateFile.
		if err = errors.Join(os.WriteFile(c.Key, credential.Key, 0o600), os.WriteFile(c.Key+".pub", credential.Certificate, 0o600)); err != nil {
			forget()
		}
	}
	if err != nil {
		return c, nil, fmt.Errorf("hand ssh its certificate: %w; set TMPDIR to a directory with room", err)
	}
	return c, forget, nil
}
