//go:build linux && (amd64 || arm64)

package sandbox

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/auscult/auscult/internal/host"
)

// broker answers the script's attempts to open, list and describe files. The script can change its arguments
// at any time, so the broker never lets a checked open go on: it opens the file itself, and hands that over.
type broker struct {
	listener int
	// root is the sandbox's, so every descriptor that the broker makes is on one of its mounts.
	root int
	view host.View
}

// call is the kernel's struct seccomp_notif.
type call struct {
	id        uint64
	thread, _ uint32
	number    int32
	_         uint32
	_         uint64
	args      [6]uint64
}

// errGoOn lets the kernel make the call, which must be one that gives no content and no names.
var errGoOn = errors.New("left to the kernel")

func ioctl[T any](fd int, request uintptr, data *T) (int64, error) {
	for {
		switch result, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(unsafe.Pointer(data))); errno {
		case 0:
			return int64(result), nil
		case unix.EINTR:
		default:
			return 0, errno
		}
	}
}

// serve returns when the last process of the script has gone, or if the host keeps us from serving.
func (b broker) serve() error {
	defer closeFD(b.listener)
	defer closeFD(b.root)
	// From Linux 6.6 this hands the CPU straight over. It changes nothing else.
	_ = unix.IoctlSetInt(b.listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	for served := false; ; served = true {
		waiting := []unix.PollFd{{Fd: int32(b.listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(waiting, -1); err != nil && !errors.Is(err, unix.EINTR) {
			return needs("to hear from its script", err)
		} else if waiting[0].Revents&unix.POLLHUP != 0 {
			return nil
		} else if waiting[0].Revents&unix.POLLIN == 0 {
			continue
		}
		var c call
		if _, err := ioctl(b.listener, unix.SECCOMP_IOCTL_NOTIF_RECV, &c); err != nil {
			continue
		}
		r, err := b.take(c)
		if errors.Is(err, os.ErrPermission) && !served {
			return needs("to read its script's requests, which kernel.yama.ptrace_scope = 3 or a security module forbids", err)
		}
		var result int64
		if err == nil {
			result, err = r.answer()
		}
		r.close()
		b.reply(c, result, err)
	}
}

func (b broker) reply(c call, result int64, err error) {
	response := struct {
		id     uint64
		result int64
		errno  int32
		flags  uint32
	}{id: c.id}
	switch errno, known := errors.AsType[unix.Errno](err); {
	case errors.Is(err, errGoOn):
		response.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	case known:
		response.errno = -int32(errno)
	case err != nil:
		response.errno = -int32(unix.EIO)
	default:
		response.result = result
	}
	_, _ = ioctl(b.listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &response) // its thread may have been killed
}

// request is a call, with a hold on the thread that made it.
type request struct {
	broker
	call
	// proc is the thread's directory in /proc.
	proc, memory int
}

// take pins the thread before it checks that the call still waits, since a process id can be used again.
func (b broker) take(c call) (r request, err error) {
	r = request{b, c.modern(), -1, -1}
	if r.proc, err = unix.Open("/proc/"+strconv.Itoa(int(c.thread)), unix.O_PATH|unix.O_CLOEXEC, 0); err != nil {
		return r, err
	}
	if r.memory, err = unix.Openat(r.proc, "mem", unix.O_RDWR|unix.O_CLOEXEC, 0); err != nil {
		return r, err
	}
	_, err = ioctl(b.listener, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, &c.id)
	return r, err
}

func (r request) close() {
	closeFD(r.proc)
	closeFD(r.memory)
}

// text reads a path from the script's memory.
func (r request) text(address uint64) (string, error) {
	var buffer [unix.PathMax]byte
	n, err := unix.Pread(r.memory, buffer[:], int64(address))
	if err != nil {
		return "", unix.EFAULT
	}
	text, _, ended := bytes.Cut(buffer[:n], []byte{0})
	if !ended {
		return "", unix.ENAMETOOLONG
	}
	return string(text), nil
}

func (r request) write(address uint64, data []byte) error {
	if n, _ := unix.Pwrite(r.memory, data, int64(address)); n != len(data) {
		return unix.EFAULT
	}
	return nil
}

// install gives the script a copy of our descriptor, new or in place of one of its own, and returns its number there.
// SECCOMP_ADDFD_FLAG_SEND would save the reply, but if a signal then interrupts us, the script's open returns 0.
func (r request) install(fd int, how uint32, replaced int32, flags uint64) (int64, error) {
	return ioctl(r.listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, &struct {
		id                  uint64
		how                 uint32
		ours, theirs, flags int32
	}{r.id, how, int32(fd), replaced, int32(flags & unix.O_CLOEXEC)})
}
