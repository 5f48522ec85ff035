//go:build linux && (amd64 || arm64)

package sandbox

import (
	"encoding/binary"
	"errors"
	"testing"

	"golang.org/x/sys/unix"
)

// verdict runs the filter as the kernel would. No test here builds a sandbox: the lab's do.
func verdict(t *testing.T, arch, number uint32, args ...uint64) uint32 {
	data := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, number), arch)
	for _, arg := range append(append([]uint64{0}, args...), make([]uint64, 6)...) {
		data = binary.LittleEndian.AppendUint64(data, arg)
	}
	var held uint32
	for code := filter(); ; code = code[1:] {
		switch i := code[0]; i.Code {
		case unix.BPF_LD | unix.BPF_W | unix.BPF_ABS:
			held = binary.LittleEndian.Uint32(data[i.K:])
		case unix.BPF_ALU | unix.BPF_AND | unix.BPF_K:
			held &= i.K
		case unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K:
			if held == i.K {
				code = code[i.Jt:]
			} else {
				code = code[i.Jf:]
			}
		case unix.BPF_RET | unix.BPF_K:
			return i.K
		default:
			t.Fatalf("instruction %#x", i.Code)
		}
	}
}

func TestFilter(t *testing.T) {
	for name, c := range map[string]struct {
		want, number uint32
		args         []uint64
	}{
		"read":                {allow, unix.SYS_READ, nil},
		"open to read":        {ask, unix.SYS_OPENAT, []uint64{0, 0, unix.O_CLOEXEC | unix.O_TRUNC | 1<<32}},
		"open to write":       {allow, unix.SYS_OPENAT, []uint64{0, 0, unix.O_WRONLY}},
		"openat2":             {absent, unix.SYS_OPENAT2, nil},
		"open by handle":      {absent, unix.SYS_OPEN_BY_HANDLE_AT, nil},
		"io_uring":            {absent, unix.SYS_IO_URING_SETUP, nil},
		"list":                {ask, unix.SYS_GETDENTS64, nil},
		"socket":              {refuse, unix.SYS_SOCKET, nil},
		"socket, as x32":      {absent, 1<<30 | unix.SYS_SOCKET, nil},
		"fork":                {allow, unix.SYS_CLONE, []uint64{uint64(unix.SIGCHLD)}},
		"namespace":           {refuse, unix.SYS_CLONE, []uint64{unix.CLONE_NEWUSER}},
		"clone3":              {absent, unix.SYS_CLONE3, nil},
		"own limits":          {allow, unix.SYS_PRLIMIT64, nil},
		"another's limits":    {refuse, unix.SYS_PRLIMIT64, []uint64{1}},
		"private memory":      {allow, unix.SYS_MMAP, []uint64{0, 0, 0, unix.MAP_PRIVATE | unix.MAP_ANONYMOUS}},
		"shared memory":       {refuse, unix.SYS_MMAP, []uint64{0, 0, 0, unix.MAP_SHARED_VALIDATE | unix.MAP_ANONYMOUS}},
		"memfd":               {absent, unix.SYS_MEMFD_CREATE, nil},
		"lock":                {pretend, unix.SYS_FCNTL, []uint64{0, unix.F_SETLK}},
		"lease":               {refuse, unix.SYS_FCNTL, []uint64{0, unix.F_SETLEASE}},
		"type on terminal":    {unix.SECCOMP_RET_ERRNO | uint32(unix.ENOTTY), unix.SYS_IOCTL, []uint64{0, unix.TIOCSTI}},
		"keys":                {absent, unix.SYS_KEYCTL, nil},
		"bpf":                 {absent, unix.SYS_BPF, nil},
		"a filter of its own": {absent, unix.SYS_SECCOMP, nil},
	} {
		if got := verdict(t, architecture, c.number, c.args...); got != c.want {
			t.Errorf("%s: %#x, want %#x", name, got, c.want)
		}
	}
	for _, other := range []uint32{unix.AUDIT_ARCH_I386, unix.AUDIT_ARCH_ARM} {
		if got := verdict(t, other, 0); got != unix.SECCOMP_RET_KILL_PROCESS {
			t.Errorf("architecture %#x: %#x", other, got)
		}
	}
}

func TestTheBrokerKnowsEveryCallThatItIsAsked(t *testing.T) {
	asked := 0
	for number := range int32(600) {
		if verdict(t, architecture, uint32(number)) != ask {
			continue
		}
		asked++
		if _, err := (request{call: call{number: number}.modern(), proc: -1, memory: -1}).answer(); err == nil || errors.Is(err, unix.ENOSYS) {
			t.Errorf("call %d: %v", number, err)
		}
	}
	if asked < 6 {
		t.Error("only", asked, "calls reach the broker")
	}
}
