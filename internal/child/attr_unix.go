//go:build unix && !linux

package child

import "syscall"

// Attributes keeps a detached child from prompting on our terminal. It ends when its input does.
func Attributes(detached bool) *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: detached} }
