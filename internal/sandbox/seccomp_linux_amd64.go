package sandbox

import (
	"slices"

	"golang.org/x/sys/unix"
)

const architecture = unix.AUDIT_ARCH_X86_64

// olderCalls judges those that later architectures left out.
func olderCalls() program {
	return slices.Concat(
		when(opening(1), unix.SYS_OPEN),
		when(answer(ask), unix.SYS_STAT, unix.SYS_LSTAT, unix.SYS_ACCESS),
		when(answer(allow),
			unix.SYS_ARCH_PRCTL, unix.SYS_FORK, unix.SYS_VFORK, unix.SYS_GETPGRP, unix.SYS_ALARM, unix.SYS_PAUSE, unix.SYS_TIME,
			unix.SYS_DUP2, unix.SYS_PIPE, unix.SYS_POLL, unix.SYS_SELECT, unix.SYS_EPOLL_CREATE, unix.SYS_EPOLL_WAIT,
			unix.SYS_CREAT, unix.SYS_READLINK, unix.SYS_MKDIR, unix.SYS_RMDIR, unix.SYS_UNLINK, unix.SYS_RENAME, unix.SYS_LINK,
			unix.SYS_SYMLINK, unix.SYS_CHMOD, unix.SYS_CHOWN, unix.SYS_LCHOWN),
	)
}

// modern rewrites an older call as the one that replaced it.
func (c call) modern() call {
	const here = ^uint64(-unix.AT_FDCWD - 1)
	switch a := c.args; c.number {
	case unix.SYS_OPEN:
		c.number, c.args = unix.SYS_OPENAT, [6]uint64{here, a[0], a[1]}
	case unix.SYS_STAT:
		c.number, c.args = unix.SYS_NEWFSTATAT, [6]uint64{here, a[0], a[1]}
	case unix.SYS_LSTAT:
		c.number, c.args = unix.SYS_NEWFSTATAT, [6]uint64{here, a[0], a[1], unix.AT_SYMLINK_NOFOLLOW}
	case unix.SYS_ACCESS:
		c.number, c.args = unix.SYS_FACCESSAT, [6]uint64{here, a[0], a[1]}
	}
	return c
}
