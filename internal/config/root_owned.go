package config

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/auscult/auscult/internal/host"
)

// RootOwned resolves a file, if only root could have written it or put it there.
func RootOwned(file string) (string, error) {
	resolved, err := filepath.EvalSymlinks(file)
	if err != nil {
		return "", err
	}
	if !filepath.IsAbs(file) {
		return "", fmt.Errorf("%s must be named by an absolute path", file)
	}
	// A link is as safe as the directory that holds it.
	for _, name := range append(append(host.Ancestors(file), host.Ancestors(resolved)...), resolved) {
		info, err := os.Stat(name)
		if err != nil {
			return "", err
		}
		if !ownedByRoot(info) || info.Mode()&0o022 != 0 {
			return "", fmt.Errorf("%s must belong to root, and be writable by nobody else", name)
		}
	}
	return resolved, nil
}
