package child

import "syscall"

// Attributes makes a child die with us. A detached one leads its own session, so that it cannot prompt
// on our terminal and its whole group can be ended.
func Attributes(detached bool) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: detached, Pdeathsig: syscall.SIGKILL}
}
