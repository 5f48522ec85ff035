// Package reserve holds a little of a disk back, so that a change can still be written down once that disk is full.
package reserve

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
)

// It is given up a slice at a time, because whatever filled the disk takes all that is left over.
// Each slice is a file, so it frees an inode too.
const (
	slices = 64
	// Slice is the size of one.
	Slice = 64 << 10
)

func slice(state string, n int) string { return filepath.Join(state, "reserve", strconv.Itoa(n)) }

// Keep makes the reserve in a state directory whole. If there is no room for all of it, it takes nothing more.
func Keep(state string) {
	last := slice(state, slices-1)
	if _, err := os.Lstat(last); err == nil || os.MkdirAll(filepath.Dir(last), 0o700) != nil {
		return
	}
	var added []string
	noise := make([]byte, Slice)
	for n := range slices {
		if _, err := os.Lstat(slice(state, n)); err == nil {
			continue
		}
		_, _ = rand.Read(noise) // a file system that compresses would hold nothing back for zeros
		if added = append(added, slice(state, n)); os.WriteFile(slice(state, n), noise, 0o600) != nil {
			for _, name := range added {
				_ = os.Remove(name)
			}
			return
		}
	}
}

// Try repeats a write for as long as its error is full, and a slice can be given up.
func Try(state string, full func(error) bool, write func() error) error {
	err := write()
	for n := slices - 1; n >= 0 && err != nil && full(err); n-- {
		if os.Remove(slice(state, n)) == nil {
			err = write()
		}
	}
	return err
}

// NoSpace reports whether a file could not be written for lack of space or quota.
func NoSpace(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}
