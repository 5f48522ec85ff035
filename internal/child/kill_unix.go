//go:build unix

package child

import (
	"os"
	"syscall"
)

// Kill ends a child and, if it is detached, its whole group.
func Kill(p *os.Process) error {
	if syscall.Kill(-p.Pid, syscall.SIGKILL) == nil {
		return nil
	}
	return p.Kill()
}
