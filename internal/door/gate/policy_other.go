//go:build !unix

package gate

import (
	"errors"

	"github.com/auscult/auscult/internal/config"
)

// LoadPolicy fails: a gate runs on the Linux host that it guards.
func LoadPolicy(string) (*config.Config, error) { return nil, errors.New("a gate runs only on Linux") }
