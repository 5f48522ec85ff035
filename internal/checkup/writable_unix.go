//go:build unix

package checkup

import (
	"fmt"

	"golang.org/x/sys/unix"
)

func writable(name string) error {
	var space unix.Statfs_t
	err := unix.Access(name, unix.W_OK)
	if err == nil && unix.Statfs(name, &space) == nil && space.Blocks > 0 && space.Bavail == 0 {
		err = unix.ENOSPC
	}
	if err != nil {
		return fmt.Errorf("%s cannot be written: %w", name, err)
	}
	return nil
}
