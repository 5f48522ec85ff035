//go:build !linux

package audit

import (
	"errors"
	"os"
)

// Off Linux there is no local host to diagnose while its disk is full, and no standard tmpfs: no spool.

func spoolDirs(string) []string { return nil }

func lockSpool(string, bool) (locked, file *os.File, err error) {
	return nil, nil, errors.ErrUnsupported
}
