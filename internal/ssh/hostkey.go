package ssh

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/child"
	"github.com/auscult/auscult/internal/config"
)

// HostKey is the key that a host presents.
type HostKey struct {
	Algorithm string
	// Fingerprint is as ssh-keygen -l prints it.
	Fingerprint string
	// entry is its line for known_hosts, as ssh wrote it.
	entry string
}

// handshake goes as far as the host key, and offers no credential.
func (c Client) handshake(ctx context.Context, flags ...string) error {
	c.PasswordEnv, c.Prompt, c.Private = "", false, true
	cmd, err := c.Command(ctx, "exit", append(flags, "-o", "PreferredAuthentications=none")...)
	if err != nil {
		return err
	}
	stderr := child.Buffer{Limit: 16 << 10}
	cmd.Stderr = &stderr
	// A jump host's refusal is followed by the proxy's failure, so only the last words count.
	if cmd.Run() == nil || strings.Contains(stderr.String(), "Permission denied (") && !strings.Contains(stderr.String(), "UNKNOWN") {
		return nil
	}
	return c.Explain(ctx, stderr.String())
}

// KeyIsKnown asks the host for its key. One that differs from the known one is an error.
func (c Client) KeyIsKnown(ctx context.Context) (bool, error) {
	err := c.handshake(ctx)
	if errors.Is(err, ErrUnknownKey) {
		return false, nil
	}
	return err == nil, err
}

// FetchKey gets the host's key by the route that ssh takes, jump hosts included, without trusting it.
func (c Client) FetchKey(ctx context.Context) (HostKey, error) {
	dir, err := os.MkdirTemp("", "auscult-key")
	if err != nil {
		return HostKey{}, err
	}
	defer os.RemoveAll(dir)
	file := filepath.Join(dir, "known_hosts")
	err = c.handshake(ctx, "-o", `UserKnownHostsFile="`+filepath.ToSlash(file)+`"`, "-o", "GlobalKnownHostsFile="+os.DevNull,
		"-o", "StrictHostKeyChecking=accept-new", "-o", "CheckHostIP=no")
	if errors.Is(err, ErrUnknownKey) {
		return HostKey{}, fmt.Errorf("the key of a jump host on the way to %s is unknown; add that host first", c.Name)
	} else if err != nil {
		return HostKey{}, err
	}
	entry, _ := os.ReadFile(file) // its absence is reported below
	fields := strings.Fields(string(entry))
	if len(fields) != 3 {
		return HostKey{}, fmt.Errorf("ssh kept no key for %s; check it with: %s", c.Name, c.Check())
	}
	blob, err := base64.StdEncoding.DecodeString(fields[2])
	sum := sha256.Sum256(blob)
	return HostKey{fields[1], "SHA256:" + base64.RawStdEncoding.EncodeToString(sum[:]), strings.Join(fields, " ")}, err
}

// Trust adds a key that a person has accepted to their known_hosts, if the host still presents it.
func (c Client) Trust(ctx context.Context, accepted HostKey) (file string, err error) {
	again, err := c.FetchKey(ctx)
	if err != nil {
		return "", err
	}
	if again.Fingerprint != accepted.Fingerprint {
		return "", fmt.Errorf("%s now presents %s, not the key that was accepted; nothing was trusted", c.Name, again.Fingerprint)
	}
	settings, err := c.Settings(ctx)
	if err != nil {
		return "", err
	}
	if file = splitFiles(settings["userknownhostsfile"])[0]; slices.Contains([]string{"", "none", os.DevNull}, file) {
		return "", fmt.Errorf("your SSH configuration keeps no known hosts for %s; set UserKnownHostsFile", c.Name)
	}
	if file, err = config.LocalPath(file, ""); err == nil {
		err = appendLine(file, accepted.entry)
	}
	return file, err
}

// splitFiles undoes ssh's joining of names with spaces, which a name may hold too.
func splitFiles(joined string) []string {
	return strings.Split(regexp.MustCompile(` ([/~]|[A-Za-z]:)`).ReplaceAllString(joined, "\n$1"), "\n")
}

// markedKnownHosts names a file of known hosts that starts with a byte-order mark, if there is one.
func (c Client) markedKnownHosts(ctx context.Context) string {
	settings, _ := c.Settings(ctx) // without them, no file is blamed
	for _, name := range slices.Concat(splitFiles(settings["userknownhostsfile"]), splitFiles(settings["globalknownhostsfile"])) {
		file, _ := config.LocalPath(name, "")
		text, _ := os.ReadFile(file)
		if slices.ContainsFunc([]string{"\ufeff", "\xff\xfe", "\xfe\xff"}, func(mark string) bool { return bytes.HasPrefix(text, []byte(mark)) }) {
			return file
		}
	}
	return ""
}

func appendLine(file, line string) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	if old, _ := os.ReadFile(file); len(old) > 0 && old[len(old)-1] != '\n' {
		line = "\n" + line
	}
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(line + "\n")
	return errors.Join(err, f.Close())
}
