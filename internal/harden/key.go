package harden

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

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
	text, err := os.ReadFile(file + ".pub")
	if err != nil {
		return "", fmt.Errorf("%w; make it with ssh-keygen -y", err)
	}
	// It goes into a script and a key line, so it is exactly a type and base64.
	if fields := strings.Fields(string(text)); len(fields) >= 2 && strings.Trim(fields[0], "abcdefghijklmnopqrstuvwxyz0123456789-@.") == "" {
		if _, err := base64.StdEncoding.DecodeString(fields[1]); err == nil {
			return fields[0] + " " + fields[1], nil
		}
	}
	return "", fmt.Errorf("%s.pub is not an OpenSSH public key", file)
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}
