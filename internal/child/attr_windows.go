package child

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// Attributes keeps a detached child from prompting on our console. It ends when its input does.
func Attributes(detached bool) *syscall.SysProcAttr {
	if detached {
		return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
	}
	return nil
}
