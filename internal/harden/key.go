package harden

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	openssh "golang.org/x/crypto/ssh"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/ssh"
)

// PublicKey returns the public half of a key, without its comment. It first makes the key if there is none.
func PublicKey(ctx context.Context, file string) (string, error) {
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) && !exists(file+".pub") {
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			return "", err
		}
		keygen := exec.CommandContext(ctx, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "auscult gate", "-f", file)
		keygen.Env = ssh.Client{}.Environment()
		if out, err := keygen.CombinedOutput(); err != nil {
			return "", fmt.Errorf("ssh-keygen: %w: %s", err, out)
		}
	}
	keys, err := readKeys(file + ".pub")
	if err != nil {
		return "", fmt.Errorf("%w; make it with ssh-keygen -y", err)
	}
	return keys[0], nil
}

// Authorities returns the public keys in a file, one a line, without their comments.
func Authorities(file string) ([]string, error) {
	keys, err := readKeys(file)
	if err != nil {
		return nil, fmt.Errorf("%w; give the authority's .pub file", err)
	}
	return keys, nil
}

// readKeys gives at least one. Each goes into a script and a key line, so it is exactly a type and base64.
func readKeys(file string) (keys []string, _ error) {
	text, err := config.ReadText(file)
	if err != nil {
		return nil, err
	}
	for i, line := range strings.Split(string(text), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		// sshd would pass over a key that was wrapped or cut short, and over a certificate.
		key, _, options, _, err := openssh.ParseAuthorizedKey([]byte(line))
		if _, certificate := key.(*openssh.Certificate); err != nil || certificate || options != nil {
			return nil, fmt.Errorf("%s:%d is not an OpenSSH public key, whole and on one line", file, i+1)
		}
		keys = append(keys, strings.TrimSpace(string(openssh.MarshalAuthorizedKey(key))))
	}
	if len(keys) == 0 {
		return nil, fmt.Errorf("%s holds no key", file)
	}
	return keys, nil
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}
