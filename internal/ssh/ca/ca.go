// Package ca signs short-lived SSH certificates. Each is for a key of its own, and permits no terminal and no
// forwarding. The authority's key is fetched for each signature, so it can be replaced at any time.
package ca

import (
	"bytes"
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/binary"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"slices"
	"time"

	openssh "golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/ssh"
	"github.com/auscult/auscult/internal/status"
)

const (
	// skew is how far a host's clock may be behind ours.
	skew = time.Minute
	// agentPatience ends the wait for an agent that is stuck, or wants a confirmation.
	agentPatience = 5 * time.Second
)

// Sign makes a key, and its certificate.
func Sign(ctx context.Context, a config.Authority, claim ssh.Claim) (ssh.Credential, error) {
	credential, err := sign(ctx, a, claim)
	if err != nil {
		return credential, status.Errorf(status.Unavailable, "no SSH certificate could be signed: %w", err)
	}
	return credential, nil
}

// Check signs a certificate and drops it, so that a server learns of a fault before its first caller does.
func Check(ctx context.Context, a config.Authority) error {
	if !a.IsSet() {
		return nil
	}
	_, err := Sign(ctx, a, ssh.Claim{Caller: "check", Host: "none", Account: "none"})
	return err
}

func sign(ctx context.Context, a config.Authority, claim ssh.Claim) (ssh.Credential, error) {
	if claim.Caller == "" || claim.Account == "" {
		return ssh.Credential{}, errors.New("it would name no caller, or no account")
	}
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return ssh.Credential{}, err
	}
	var serial [8]byte
	_, _ = rand.Read(serial[:]) // never fails
	now := time.Now()
	cert := &openssh.Certificate{
		CertType: openssh.UserCert, KeyId: claim.Caller, Serial: binary.BigEndian.Uint64(serial[:]),
		// A host that lists only the second accepts no certificate that was made for another.
		ValidPrincipals: []string{claim.Account, claim.Account + "@" + claim.Host},
		ValidAfter:      uint64(now.Add(-skew).Unix()), ValidBefore: uint64(now.Add(a.Life()).Unix()),
	}
	if claim.Gate {
		cert.CriticalOptions = map[string]string{"force-command": ssh.CertifiedGate}
	}
	if cert.Key, err = openssh.NewPublicKey(public); err != nil {
		return ssh.Credential{}, err
	}
	if a.Agent != "" {
		err = signByAgent(ctx, a, cert)
	} else {
		err = signByFile(a.Key, cert)
	}
	if err != nil {
		return ssh.Credential{}, err
	}
	block, err := openssh.MarshalPrivateKey(private, "")
	if err != nil {
		return ssh.Credential{}, err
	}
	return ssh.Credential{Key: pem.EncodeToMemory(block), Certificate: openssh.MarshalAuthorizedKey(cert)}, nil
}

func signByFile(file string, cert *openssh.Certificate) error {
	text, err := config.ReadText(file)
	if err != nil {
		return err
	}
	signer, err := openssh.ParsePrivateKey(text)
	if errors.As(err, new(*openssh.PassphraseMissingError)) {
		return fmt.Errorf("%s has a passphrase; load it into an agent, and set ca_agent", file)
	} else if err != nil {
		return fmt.Errorf("%s is no private key that can be used here (%w); make one with ssh-keygen -t ed25519, or set ca_agent", file, err)
	}
	// A group may read it, as that is how systemd's credentials appear.
	if info, err := os.Stat(file); err == nil && info.Mode()&0o027 != 0 && runtime.GOOS != "windows" {
		return fmt.Errorf("%s is open to other users; chmod 600 it", file)
	}
	return cert.SignCert(rand.Reader, signer)
}

func signByAgent(ctx context.Context, a config.Authority, cert *openssh.Certificate) error {
	ctx, cancel := context.WithTimeout(ctx, agentPatience)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "unix", a.Agent)
	if err != nil {
		return fmt.Errorf("%w; start the agent, or correct ca_agent", err)
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	signers, err := agent.NewClient(conn).Signers()
	if err != nil {
		return fmt.Errorf("the agent at %s does not answer: %w", a.Agent, cmp.Or(ctx.Err(), err))
	}
	if a.Key != "" {
		text, err := config.ReadText(a.Key)
		if err != nil {
			return err
		}
		key, _, _, _, err := openssh.ParseAuthorizedKey(text)
		if err != nil {
			return fmt.Errorf("%s is no public key; beside ca_agent, ca_key names the .pub file", a.Key)
		}
		signers = slices.DeleteFunc(signers, func(s openssh.Signer) bool { return !bytes.Equal(s.PublicKey().Marshal(), key.Marshal()) })
	}
	switch {
	case len(signers) == 0:
		return fmt.Errorf("the agent at %s does not hold the authority's key; load it with ssh-add", a.Agent)
	case len(signers) > 1:
		return fmt.Errorf("the agent at %s holds %d keys; name the authority's .pub file with ca_key", a.Agent, len(signers))
	}
	return cert.SignCert(rand.Reader, signers[0])
}
