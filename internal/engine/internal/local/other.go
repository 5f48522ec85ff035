//go:build !linux

package local

import (
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/status"
)

// New fails: only Linux can be diagnosed.
func New() (host.System, error) {
	return nil, status.Errorf(status.Unavailable, "this machine does not run Linux; name a host with --host")
}
