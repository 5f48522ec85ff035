//go:build linux && (amd64 || arm64)

package sandbox

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/auscult/auscult/internal/measure"
)

// controlFD is process 1's socket to Auscult.
const controlFD = 3

// supervise is process 1. When it exits, the kernel ends every other process of the sandbox.
func supervise() int {
	go func() {
		// Auscult sends nothing, so this returns when it has gone.
		for _, err := unix.Read(controlFD, make([]byte, 1)); errors.Is(err, unix.EINTR); {
			_, err = unix.Read(controlFD, make([]byte, 1))
		}
		os.Exit(1)
	}()
	script, err := begin()
	r := report{}
	if err != nil {
		r.Lacks = err.Error()
	} else {
		r = await(script)
	}
	if cmp.Or(os.Stdout.Close(), os.Stderr.Close(), send(r)) != nil {
		return 1
	}
	return 0
}

func send(r report, fds ...int) error {
	data, err := json.Marshal(r)
	var rights []byte
	if len(fds) > 0 {
		rights = unix.UnixRights(fds...)
	}
	return cmp.Or(err, unix.Sendmsg(controlFD, data, rights, nil, 0))
}

// needs words a failure as what the host lacks.
func needs(what string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s (%w)", what, err)
}

// begin builds the sandbox, and starts the script in it.
func begin() (pid int, err error) {
	var p plan
	if err := json.NewDecoder(os.Stdin).Decode(&p); err != nil {
		return 0, needs("its plan", err)
	}
	// Auscult may have inherited descriptors that it does not know of.
	if err := unix.CloseRange(controlFD, ^uint(0), unix.CLOSE_RANGE_CLOEXEC); err != nil {
		return 0, needs(kernel, err)
	}
	if err := os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0); err != nil {
		return 0, needs("to be the first that is killed when memory runs out", err)
	}
	if err := build(p); err != nil {
		return 0, err
	}
	var listener int
	started := make(chan error)
	go func() {
		var err error
		pid, listener, err = launch(p)
		started <- err
	}()
	if err := <-started; err != nil {
		return 0, err
	}
	// The interpreter cannot read its script before the broker has the listener, so these come in time.
	for resource, most := range map[int]uint64{
		unix.RLIMIT_AS: maxAddress, unix.RLIMIT_NPROC: maxTasks, unix.RLIMIT_NOFILE: maxOpen, unix.RLIMIT_CPU: maxCPU,
		unix.RLIMIT_CORE:    1, // unlike 0, this also stops a dump through a pipe, whose reader would run on the host
		unix.RLIMIT_MEMLOCK: 0, unix.RLIMIT_SIGPENDING: 1024,
	} {
		var was unix.Rlimit
		err = cmp.Or(err, unix.Prlimit(pid, resource, nil, &was))
		most = min(most, was.Max)
		err = cmp.Or(err, unix.Prlimit(pid, resource, &unix.Rlimit{Cur: most, Max: most}, nil))
	}
	if err != nil {
		return 0, needs("resource limits", err)
	}
	root, err := unix.Open("/", unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, needs("its root", err)
	}
	defer closeFD(listener)
	return pid, send(report{}, listener, root)
}

// await returns when the script has ended, and all that it started.
func await(script int) report {
	var starved atomic.Bool
	go func() {
		// Only a cgroup could cap the sum, and an account without privileges has none to give.
		for range time.Tick(50 * time.Millisecond) {
			if resident() > maxMemory {
				starved.Store(true)
				_ = unix.Kill(-1, unix.SIGKILL) // fails only if all have ended
			}
		}
	}()
	var status unix.WaitStatus
	var usage unix.Rusage
	for {
		if pid, err := unix.Wait4(-1, &status, unix.WALL, &usage); pid == script || errors.Is(err, unix.ECHILD) {
			break
		}
	}
	// The kernel would do this when we exit, but Auscult need not wait for the namespaces to be taken down.
	for err := error(nil); !errors.Is(err, unix.ECHILD); _, err = unix.Wait4(-1, nil, unix.WALL, nil) {
		_ = unix.Kill(-1, unix.SIGKILL)
	}
	r := report{Exit: status.ExitStatus()}
	if status.Signaled() {
		r.Exit = 128 + int(status.Signal())
	}
	switch {
	case starved.Load():
		r.Limit = measure.Bytes(maxMemory).String() + " of memory"
	case status.Signaled() && usage.Utime.Sec+usage.Stime.Sec >= maxCPU-2:
		r.Limit = strconv.Itoa(maxCPU) + " s of CPU"
	}
	return r
}

// resident adds up the script's memory. It asks every thread, since a first thread that has exited reports none.
func resident() (bytes int) {
	threads, _ := filepath.Glob("/proc/[0-9]*/task/*/statm")
	pages := map[string]int{}
	for _, file := range threads {
		text, _ := os.ReadFile(file)
		var size, held int
		if _, err := fmt.Sscan(string(text), &size, &held); err == nil {
			process, _, _ := strings.Cut(file, "/task/")
			pages[process] = max(pages[process], held)
		}
	}
	delete(pages, "/proc/1")
	for _, held := range pages {
		bytes += held * os.Getpagesize()
	}
	return bytes
}
