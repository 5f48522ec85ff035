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
	text, err := config.ReadText(file + ".pub")
	if err != nil {
		return "", fmt.Errorf("%w; make it with ssh-keygen -y", err)
	}
	return bareKey(file+".pub", string(text))
}

// Authorities returns the public keys in a file, one a line, without their comments.
func Authorities(file string) (keys []string, _ error) {
	text, err := config.ReadText(file)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		key, err := bareKey(file, line)
		if err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	if len(keys) == 0 {
		return nil, fmt.Errorf("%s holds no key; give the authority's .pub file", file)
	}
	return keys, nil
}

// bareKey goes into a script and a key line, so it is exactly a type and base64.
func bareKey(file, line string) (string, error) {
	if fields := strings.Fields(line); len(fields) >= 2 && strings.Trim(fields[0], "abcdefghijklmnopqrstuvwxyz0123456789-@.") == "" {
		if _, err := base64.StdEncoding.DecodeString(fields[1]); err == nil {
			return fields[0] + " " + fields[1], nil
		}
	}
	return "", fmt.Errorf("%s is not an OpenSSH public key", file)
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}
