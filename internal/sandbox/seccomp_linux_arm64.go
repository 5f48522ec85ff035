package sandbox

import "golang.org/x/sys/unix"

const architecture = unix.AUDIT_ARCH_AARCH64

// This architecture has only the calls that take a directory.
func olderCalls() program { return nil }

func (c call) modern() call { return c }
