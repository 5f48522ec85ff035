package approval

import (
	"context"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/crypto/ssh"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/status"
)

// Signer is an approver key that a person has just made usable. No SSH agent is ever one: an assistant has the agent.
type Signer interface {
	Sign(context.Context, Statement) (Signed, error)
}

// minPassphrase is in characters. Whoever can read the key's file can guess offline.
const minPassphrase = 12

// NewKey makes an approver key, in OpenSSH's formats.
func NewKey(passphrase string) (private []byte, public string, err error) {
	if utf8.RuneCountInString(passphrase) < minPassphrase {
		return nil, "", fmt.Errorf("the passphrase has under %d characters; use several unrelated words", minPassphrase)
	}
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, "", err
	}
	block, err := ssh.MarshalPrivateKeyWithPassphrase(key, keyComment, []byte(passphrase))
	if err != nil {
		return nil, "", err
	}
	half, err := ssh.NewPublicKey(key.Public())
	if err != nil {
		return nil, "", err
	}
	return pem.EncodeToMemory(block), string(ssh.MarshalAuthorizedKey(half)), nil
}

const keyComment = "auscult approver"

// errPassphrase is a wrong passphrase.
var errPassphrase = errors.New("that is not the approver key's passphrase")

// Unlock opens a key's bytes with its passphrase. A key without one is refused.
func Unlock(private []byte, passphrase string) (Signer, error) {
	if _, err := ssh.ParseRawPrivateKey(private); err == nil {
		return nil, status.Errorf(status.Denied, "the approver key has no passphrase, so any program of yours could approve; set one with ssh-keygen -p")
	}
	key, err := ssh.ParsePrivateKeyWithPassphrase(private, []byte(passphrase))
	if errors.Is(err, x509.IncorrectPasswordError) || err != nil && passphrase == "" {
		return nil, status.Errorf(status.Denied, "%w", errPassphrase)
	} else if err != nil {
		return nil, fmt.Errorf("the approver key cannot be read: %w; make one with auscult approver init", err)
	}
	return unlocked{key}, checkType(key.PublicKey())
}

type unlocked struct{ key ssh.Signer }

func (u unlocked) Sign(_ context.Context, s Statement) (Signed, error) {
	signature, err := sign(u.key, s.Text())
	return Signed{s.Text(), signature}, err
}

// Person is somebody at a terminal.
type Person struct {
	// Ask reads a secret without showing it.
	Ask func(prompt string) (string, error)
	// Out shows a hardware key's requests for a touch.
	Out io.Writer
}

// Open asks for the passphrase of the key in a file. A hardware key asks for its touch when it signs.
func Open(file string, p Person) (Signer, error) {
	private, err := config.ReadText(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no approver key at %s; make one with auscult approver init", file)
	} else if err != nil {
		return nil, err
	}
	if text, err := config.ReadText(file + ".pub"); err == nil {
		if key, _, _, _, err := ssh.ParseAuthorizedKey(text); err == nil && isHardware(key) {
			return hardware{file, p.Out}, nil
		}
	}
	passphrase, err := p.Ask("Passphrase of the approver key: ")
	if err != nil {
		return nil, err
	}
	return Unlock(private, passphrase)
}

// hardware signs through OpenSSH, which speaks to the device.
type hardware struct {
	file string
	out  io.Writer
}

func (h hardware) Sign(ctx context.Context, s Statement) (Signed, error) {
	cmd := keygen(ctx, h.out, "-Y", "sign", "-n", Namespace, "-f", h.file)
	cmd.Stdin = strings.NewReader(s.Text())
	signature, err := cmd.Output()
	if err != nil {
		return Signed{}, fmt.Errorf("the hardware key did not sign: ssh-keygen: %w", err)
	}
	if key, err := signer(s.Text(), string(signature)); err != nil {
		return Signed{}, fmt.Errorf("the hardware key's signature: %w", err)
	} else if !isHardware(key) {
		return Signed{}, fmt.Errorf("%s is not the hardware key that its .pub file names", h.file)
	}
	return Signed{s.Text(), string(signature)}, nil
}

// keygen runs without the agent, which ssh-keygen would prefer to the file, and without a helper that answers prompts.
func keygen(ctx context.Context, out io.Writer, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "ssh-keygen", args...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "SSH_AUTH_SOCK=") }), "SSH_ASKPASS_REQUIRE=never")
	cmd.Stderr = out
	return cmd
}
