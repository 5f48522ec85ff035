//go:build linux && (amd64 || arm64)

package sandbox

import (
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// What the filter can answer.
const (
	allow  = unix.SECCOMP_RET_ALLOW
	ask    = unix.SECCOMP_RET_USER_NOTIF
	refuse = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
	absent = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
	// pretend succeeds, and does nothing.
	pretend = unix.SECCOMP_RET_ERRNO
)

// program is classic BPF that ends in an answer on every path.
type program []unix.SockFilter

func answer(action uint32) program { return program{{Code: unix.BPF_RET | unix.BPF_K, K: action}} }

func load(offset uint32) program {
	return program{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

// argument loads the low half of one, which is all that the kernel reads of those that we judge.
func argument(n uint32) program { return load(16 + 8*n) }

func masked(bits uint32) program {
	return program{{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: bits}}
}

// when runs then if what was loaded is among the values, and otherwise goes on.
func when(then program, values ...uint32) (p program) {
	for _, value := range values {
		p = append(append(p, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jf: uint8(len(then))}), then...)
	}
	return p
}

// ifClear answers by whether an argument has none of some bits.
func ifClear(n, bits, then, otherwise uint32) program {
	return slices.Concat(argument(n), masked(bits), when(answer(then), 0), answer(otherwise))
}

// opening hands every open for reading alone to the broker. The read-only mounts and Landlock judge the others.
func opening(flags uint32) program { return ifClear(flags, unix.O_ACCMODE|unix.O_PATH, ask, allow) }

// filter is a list of what is allowed. Anything else, x32's calls included, looks absent, so that libraries fall back.
func filter() program {
	const namespaces = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP
	const sharedAnonymous = unix.MAP_SHARED | unix.MAP_ANONYMOUS
	calls := slices.Concat(
		load(0),
		when(opening(2), unix.SYS_OPENAT),
		when(ifClear(3, unix.AT_EMPTY_PATH, ask, allow), unix.SYS_NEWFSTATAT),
		when(ifClear(2, unix.AT_EMPTY_PATH, ask, allow), unix.SYS_STATX),
		when(answer(ask), unix.SYS_GETDENTS64, unix.SYS_FACCESSAT, unix.SYS_FACCESSAT2),
		when(ifClear(0, namespaces, allow, refuse), unix.SYS_CLONE),
		when(ifClear(0, ^uint32(0), allow, refuse), unix.SYS_PRLIMIT64),
		// Such memory can be held without being resident in any process.
		when(slices.Concat(argument(3), masked(sharedAnonymous), when(answer(refuse), sharedAnonymous), answer(allow)), unix.SYS_MMAP),
		// A lock or a lease needs only a descriptor for reading, and would block the host's own programs.
		when(answer(pretend), unix.SYS_FLOCK),
		when(slices.Concat(argument(1),
			when(answer(allow), unix.F_DUPFD, unix.F_DUPFD_CLOEXEC, unix.F_GETFD, unix.F_SETFD, unix.F_GETFL, unix.F_SETFL, unix.F_GETLK, unix.F_GETPIPE_SZ),
			when(answer(pretend), unix.F_SETLK, unix.F_SETLKW, unix.F_OFD_SETLK, unix.F_OFD_SETLKW),
			answer(refuse)), unix.SYS_FCNTL),
		when(slices.Concat(argument(1),
			when(answer(allow), fionread, fionbio, fionclex, fioclex),
			answer(unix.SECCOMP_RET_ERRNO|uint32(unix.ENOTTY))), unix.SYS_IOCTL),
		when(slices.Concat(argument(0), when(answer(allow), unix.PR_SET_NAME, unix.PR_GET_NAME, unix.PR_CAPBSET_READ), answer(refuse)), unix.SYS_PRCTL),
		when(answer(unix.SECCOMP_RET_ERRNO|uint32(unix.ENOTSUP)), unix.SYS_GETXATTR, unix.SYS_LGETXATTR, unix.SYS_FGETXATTR,
			unix.SYS_LISTXATTR, unix.SYS_LLISTXATTR, unix.SYS_FLISTXATTR, unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR),
		when(answer(refuse), unix.SYS_SOCKET, unix.SYS_SOCKETPAIR, unix.SYS_SETPRIORITY, unix.SYS_SCHED_SETAFFINITY, unix.SYS_MOUNT,
			unix.SYS_UNSHARE, unix.SYS_PTRACE, unix.SYS_SETHOSTNAME),
		olderCalls(),
		when(answer(allow), harmless()...),
		answer(absent),
	)
	return slices.Concat(load(4), program{{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: architecture, Jt: 1}}, answer(unix.SECCOMP_RET_KILL_PROCESS), calls)
}

// The same on both architectures.
const (
	fionread = 0x541b
	fionbio  = 0x5421
	fionclex = 0x5450
	fioclex  = 0x5451
)

// harmless is the calls that the namespaces, the mounts and the lack of capabilities keep within the sandbox.
func harmless() []uint32 {
	return []uint32{
		unix.SYS_READ, unix.SYS_WRITE, unix.SYS_READV, unix.SYS_WRITEV, unix.SYS_PREAD64, unix.SYS_PWRITE64, unix.SYS_LSEEK, unix.SYS_SENDFILE,
		unix.SYS_CLOSE, unix.SYS_CLOSE_RANGE, unix.SYS_DUP, unix.SYS_DUP3, unix.SYS_PIPE2, unix.SYS_FSTAT, unix.SYS_STATFS, unix.SYS_FSTATFS,
		unix.SYS_PPOLL, unix.SYS_PSELECT6, unix.SYS_EPOLL_CREATE1, unix.SYS_EPOLL_CTL, unix.SYS_EPOLL_PWAIT, unix.SYS_EVENTFD2,

		unix.SYS_GETCWD, unix.SYS_CHDIR, unix.SYS_FCHDIR, unix.SYS_READLINKAT, unix.SYS_UMASK, unix.SYS_MKDIRAT, unix.SYS_UNLINKAT,
		unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2, unix.SYS_LINKAT, unix.SYS_SYMLINKAT, unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHOWN,
		unix.SYS_FCHOWNAT, unix.SYS_UTIMENSAT, unix.SYS_TRUNCATE, unix.SYS_FTRUNCATE, unix.SYS_FSYNC, unix.SYS_FDATASYNC,

		unix.SYS_BRK, unix.SYS_MUNMAP, unix.SYS_MREMAP, unix.SYS_MPROTECT, unix.SYS_MADVISE, unix.SYS_MSYNC,

		unix.SYS_EXECVE, unix.SYS_EXIT, unix.SYS_EXIT_GROUP, unix.SYS_WAIT4, unix.SYS_WAITID, unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL,
		unix.SYS_RT_SIGACTION, unix.SYS_RT_SIGPROCMASK, unix.SYS_RT_SIGRETURN, unix.SYS_RT_SIGSUSPEND, unix.SYS_RT_SIGPENDING,
		unix.SYS_RT_SIGTIMEDWAIT, unix.SYS_SIGALTSTACK, unix.SYS_RESTART_SYSCALL, unix.SYS_FUTEX, unix.SYS_SET_TID_ADDRESS,
		unix.SYS_SET_ROBUST_LIST, unix.SYS_RSEQ, unix.SYS_SCHED_YIELD, unix.SYS_SCHED_GETAFFINITY, unix.SYS_GETPRIORITY,

		unix.SYS_GETPID, unix.SYS_GETPPID, unix.SYS_GETTID, unix.SYS_GETPGID, unix.SYS_SETPGID, unix.SYS_GETSID, unix.SYS_SETSID,
		unix.SYS_GETUID, unix.SYS_GETEUID, unix.SYS_GETGID, unix.SYS_GETEGID, unix.SYS_GETRESUID, unix.SYS_GETRESGID, unix.SYS_GETGROUPS,
		unix.SYS_SETUID, unix.SYS_SETGID, unix.SYS_SETRESUID, unix.SYS_SETRESGID, unix.SYS_SETGROUPS, unix.SYS_CAPGET,

		unix.SYS_CLOCK_GETTIME, unix.SYS_CLOCK_GETRES, unix.SYS_CLOCK_NANOSLEEP, unix.SYS_NANOSLEEP, unix.SYS_GETTIMEOFDAY, unix.SYS_TIMES,
		unix.SYS_GETITIMER, unix.SYS_SETITIMER, unix.SYS_TIMER_CREATE, unix.SYS_TIMER_SETTIME, unix.SYS_TIMER_DELETE,
		unix.SYS_UNAME, unix.SYS_SYSINFO, unix.SYS_GETRUSAGE, unix.SYS_GETRLIMIT, unix.SYS_GETRANDOM,
	}
}

// seccomp filters this thread, and returns the descriptor on which the broker is asked.
func seccomp() (listener int, err error) {
	code := filter()
	prog := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	// Once the broker has a request, no signal but a fatal one ends the wait, so no answer is half given.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&prog)))
	if errno != 0 {
		return 0, errno
	}
	return int(fd), nil
}
