//go:build unix

package gate

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/host"
)

// LoadPolicy reads the gate's policy, if only root could have written it or put it there.
func LoadPolicy(file string) (*config.Config, error) {
	resolved, err := filepath.EvalSymlinks(file)
	if err != nil {
		return nil, fmt.Errorf("its policy: %w", err)
	}
	if !filepath.IsAbs(file) {
		return nil, errors.New("its policy must be named by an absolute path")
	}
	// A link is as safe as the directory that holds it.
	for _, name := range append(append(host.Ancestors(file), host.Ancestors(resolved)...), resolved) {
		info, err := os.Stat(name)
		if err != nil {
			return nil, fmt.Errorf("its policy: %w", err)
		}
		if owner, ok := info.Sys().(*syscall.Stat_t); !ok || owner.Uid != 0 || info.Mode()&0o022 != 0 {
			return nil, fmt.Errorf("%s must belong to root, and be writable by nobody else", name)
		}
	}
	c, err := config.Load(resolved)
	if err == nil && len(c.Hosts) > 0 {
		return nil, c.Errorf("hosts", "a gate serves only its own machine")
	}
	return c, err
}
