//go:build linux && (amd64 || arm64)

package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/status"
)

// plan is what Run asks of process 1.
type plan struct {
	Script host.Script
	View   host.View
	// Nobody is set when Auscult is root, and the script must become another user.
	Nobody bool
}

const nobody = 65534

// report is what process 1 says: once when the script has started, with the broker's descriptors, and once at its end.
type report struct {
	Lacks string
	Exit  int
	Limit string
}

// Run runs a script to its end, or to a cap.
func Run(ctx context.Context, script host.Script, view host.View) (host.ScriptRun, error) {
	p := plan{script, view, os.Geteuid() == 0}
	text, err := json.Marshal(p)
	if err != nil {
		return host.ScriptRun{}, err
	}
	attr, err := namespaces(p)
	if err != nil {
		return host.ScriptRun{}, lacks(err.Error())
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return host.ScriptRun{}, err
	}
	control, theirs := pair[0], os.NewFile(uintptr(pair[1]), "control")
	defer closeFD(control)

	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var reading sync.WaitGroup
	stdout, noStdout := newOutput(&reading, stop)
	stderr, noStderr := newOutput(&reading, stop)
	// Killing process 1 ends its whole namespace.
	cmd := exec.CommandContext(running, "/proc/self/exe", initFlag)
	cmd.Args[0], cmd.Env, cmd.Dir, cmd.SysProcAttr = "auscult", []string{"GOMAXPROCS=2"}, "/", attr
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = bytes.NewReader(text), stdout.pipe, stderr.pipe, []*os.File{theirs}
	if err = cmp.Or(noStdout, noStderr); err == nil {
		err = needs(userNamespaces, cmd.Start())
	}
	if _ = errors.Join(theirs.Close(), stdout.pipe.Close(), stderr.pipe.Close()); err != nil {
		return host.ScriptRun{}, cmp.Or(ctx.Err(), lacks(err.Error()))
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	last, fds, err := receive(control)
	if len(fds) == 2 {
		reading.Go(func() {
			if err := (broker{listener: fds[0], root: fds[1], view: view}).serve(); err != nil {
				stop(err)
			}
		})
		last, _, err = receive(control)
	}
	var death error
	if err != nil { // no report says that the script's processes are gone
		death = <-exited
	}
	reading.Wait()

	run := host.ScriptRun{Exit: last.Exit, Limit: last.Limit}
	switch cause := context.Cause(running); {
	case last.Lacks != "":
		return run, lacks(last.Lacks)
	case errors.Is(cause, errOutput):
		run.Limit = measure.Bytes(maxOutput).String() + " of output"
	case err == nil:
	case errors.Is(cause, context.DeadlineExceeded) && len(fds) == 2:
		run.Limit = "the call's time"
	case ctx.Err() != nil:
		return run, ctx.Err()
	case cause != nil:
		return run, lacks(cause.Error())
	default:
		return run, fmt.Errorf("the sandbox ended before its script: %w", cmp.Or(death, err))
	}
	if err != nil {
		run.Exit = 128 + int(unix.SIGKILL)
	}
	run.Stdout, run.Stderr = stdout.text(run.Limit != ""), stderr.text(run.Limit != "")
	return run, nil
}

const userNamespaces = "user namespaces for this account, which user.max_user_namespaces, kernel.unprivileged_userns_clone, AppArmor or a container may forbid"

func lacks(what string) error {
	return status.Errorf(status.Unavailable, "the script was not run, because its sandbox needs %s", what)
}

// namespaces keeps every id as it is, so that process 1 reaches the trees that Auscult reaches.
func namespaces(p plan) (*syscall.SysProcAttr, error) {
	attr := &syscall.SysProcAttr{
		Setsid: true,
		Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET |
			unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP,
	}
	if !p.Nobody {
		attr.UidMappings, attr.GidMappings = []syscall.SysProcIDMap{same(os.Geteuid(), 1)}, []syscall.SysProcIDMap{same(os.Getegid(), 1)}
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_SETPCAP}
		return attr, nil
	}
	var noUsers, noGroups error
	attr.UidMappings, noUsers = everyID("/proc/self/uid_map")
	attr.GidMappings, noGroups = everyID("/proc/self/gid_map")
	attr.GidMappingsEnableSetgroups = true
	return attr, cmp.Or(noUsers, noGroups)
}

func same(first, count int) syscall.SysProcIDMap {
	return syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: count}
}

func everyID(file string) (ids []syscall.SysProcIDMap, err error) {
	text, err := os.ReadFile(file)
	for line := range strings.Lines(string(text)) {
		var first, outside, count int
		if _, err := fmt.Sscan(line, &first, &outside, &count); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		ids = append(ids, same(first, count))
	}
	if err != nil {
		return nil, fmt.Errorf("a kernel with user namespaces (%w)", err)
	}
	return ids, nil
}

func receive(control int) (r report, fds []int, err error) {
	data, extra := make([]byte, 16<<10), make([]byte, unix.CmsgSpace(2*4))
	n, m, _, _, err := unix.Recvmsg(control, data, extra, unix.MSG_CMSG_CLOEXEC)
	if errors.Is(err, unix.EINTR) {
		return receive(control)
	} else if err != nil || n == 0 {
		return r, nil, cmp.Or(err, io.EOF)
	}
	if messages, _ := unix.ParseSocketControlMessage(extra[:m]); len(messages) == 1 {
		fds, _ = unix.ParseUnixRights(&messages[0])
	}
	return r, fds, json.Unmarshal(data[:n], &r)
}

func closeFD(fd int) { _ = unix.Close(fd) } // nothing was written through any of them
