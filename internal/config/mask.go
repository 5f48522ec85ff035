package config

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/auscult/auscult/internal/mask"
)

// Mask says which personal values give way to stand-ins.
type Mask struct {
	mask.Kinds
	// Key names a file with the secret, in place of the one that is made in the state directory.
	Key string `toml:"key"`
}

const leastKey = 32 // bytes

// Masker is nil unless something is masked. A gate has no state directory, and must name its key.
func (c *Config) Masker(stateDir string) (*mask.Masker, error) {
	if !c.Mask.Any() {
		return nil, nil //nolint:nilnil // a nil Masker changes nothing
	}
	file := c.Mask.Key
	if file == "" {
		if stateDir == "" {
			return nil, c.Errorf("mask", "a gate keeps no state, so it needs key = FILE, with %d random bytes that only root and the gate's account can read", leastKey)
		}
		file = filepath.Join(stateDir, "mask.key")
		if err := createKey(file); err != nil {
			return nil, c.Errorf("mask", "its key cannot be made: %w; free some space, or name one with key = FILE", err)
		}
	}
	key, err := readKey(file)
	if err != nil {
		return nil, c.Errorf("mask", "its key: %w", err)
	}
	return mask.New(c.Mask.Kinds, key), nil
}

// createKey links a finished file into place, so processes that start together agree on one whole key.
func createKey(file string) error {
	if _, err := os.Lstat(file); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(file), ".key")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.WriteString(rand.Text() + rand.Text() + "\n")
	if err = errors.Join(err, f.Sync(), f.Close()); err == nil {
		err = os.Link(f.Name(), file)
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

func readKey(file string) ([]byte, error) {
	switch info, err := os.Stat(file); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", file)
	case info.Mode()&0o006 != 0 && runtime.GOOS != "windows":
		return nil, fmt.Errorf("%s is open to everyone; run: chmod o-rw %[1]s", file)
	}
	key, err := readFile(file)
	if key = bytes.TrimSpace(key); err == nil && len(key) < leastKey {
		return nil, fmt.Errorf("%s holds fewer than %d bytes; fill it with: head -c 32 /dev/urandom | base64", file, leastKey)
	}
	return key, err
}
