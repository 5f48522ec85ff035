//go:build linux && (amd64 || arm64)

package sandbox

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/auscult/auscult/internal/host"
)

const kernel = "Linux 5.19 or later"

// launch confines its own thread, which the script then inherits. The thread is never unlocked, so it ends with its goroutine.
func launch(p plan) (pid, listener int, err error) {
	runtime.LockOSThread()
	argv, err := interpreter(p.Script.Language)
	if err != nil {
		return 0, 0, err
	}
	null, err := unix.Open(os.DevNull, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, 0, needs(os.DevNull, err)
	}
	attr := &syscall.ProcAttr{
		Dir: scratch, Files: []uintptr{uintptr(null), 1, 2}, Sys: &syscall.SysProcAttr{Setsid: true},
		Env: []string{"PATH=" + host.SearchPath, "HOME=" + scratch, "TMPDIR=" + scratch, "LANG=C.UTF-8"},
	}
	if p.Nobody {
		attr.Sys.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		// Only the owner of a pipe can open it again, as /dev/stderr.
		if err := cmp.Or(unix.Fchown(1, nobody, nobody), unix.Fchown(2, nobody, nobody)); err != nil {
			return 0, 0, needs("a user other than root", err)
		}
	}
	if err := cmp.Or(needs("to yield the CPU", yield()), needs("to give up its privileges", renounce())); err != nil {
		return 0, 0, err
	}
	if err := landlock(p.View); err != nil {
		return 0, 0, needs("Landlock, in the kernel and in its lsm= list", err)
	}
	if listener, err = seccomp(); err != nil {
		return 0, 0, needs("seccomp with a listener of its own, on "+kernel, err)
	}
	pid, err = syscall.ForkExec(argv[0], argv, attr)
	return pid, listener, needs("to start "+argv[0], err)
}

func interpreter(language host.Language) ([]string, error) {
	argv := []string{"bash", "--noprofile", "--norc", scriptFile}
	if language == host.Python {
		argv = []string{"python3", "-I", "-B", "-u", scriptFile}
	}
	for _, dir := range filepath.SplitList(host.SearchPath) {
		if file := dir + "/" + argv[0]; unix.Access(file, unix.X_OK) == nil {
			return append([]string{file}, argv[1:]...), nil
		}
	}
	return nil, errors.New(argv[0] + "; install it")
}

// yield keeps to the core that we are on, behind the host's own work.
func yield() error {
	var core uint32
	if _, _, errno := unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&core)), 0, 0); errno != 0 {
		return errno
	}
	var one unix.CPUSet
	one.Set(int(core))
	return cmp.Or(unix.SchedSetaffinity(0, &one), unix.Setpriority(unix.PRIO_PROCESS, 0, 10))
}

// renounce leaves nothing that survives an exec. The thread keeps its own capabilities, which with being
// undumpable is what closes /proc/1 to a script of the same user.
func renounce() error {
	for capability := uintptr(0); ; capability++ {
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); errors.Is(err, unix.EINVAL) && capability > 0 {
			break
		} else if err != nil {
			return err
		}
	}
	header, sets := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, [2]unix.CapUserData{}
	err := unix.Capget(&header, &sets[0])
	sets[0].Inheritable, sets[1].Inheritable = 0, 0 // which empties the ambient set too
	return cmp.Or(err, unix.Capset(&header, &sets[0]), unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0), unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
}

// landlock allows writing in the scratch directory alone, which a read-only mount does not ensure for a FIFO.
// Behind the broker, it is also a second wall around every file but the programs, which exec must read.
func landlock(view host.View) error {
	const (
		run   = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE
		all   = unix.LANDLOCK_ACCESS_FS_REFER<<1 - 1 // version 2, as on Debian 12; the mounts and seccomp cover what later ones add
		nodes = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK | unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO
	)
	attr := unix.LandlockRulesetAttr{Handled_access_fs: all}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return errno
	}
	defer closeFD(int(ruleset))
	rules := map[string]uint64{scratch: all &^ nodes, os.DevNull: unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_WRITE_FILE}
	for _, tree := range view.Trees {
		if slices.Contains(host.ProgramTrees(), tree) {
			rules[tree] = run
		}
	}
	for name, access := range rules {
		fd, err := unix.Open(name, unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			return err
		}
		rule := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(fd)}
		_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
		if closeFD(fd); errno != 0 {
			return errno
		}
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}
