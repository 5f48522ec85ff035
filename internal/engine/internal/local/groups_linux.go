package local

import (
	"fmt"
	"io"
	"os/exec"
	"slices"
	"sync"
	"syscall"
)

// reaperScript ends the process groups on its last line of input, when that input ends.
const reaperScript = `while read -r line; do groups=$line; done; [ -z "$groups" ] || kill -9 $groups`

// groups tracks the process groups that we lead. The kernel ends only our direct children if we are
// killed, so a small shell outlives us for a moment to end the rest.
type groups struct {
	mu      sync.Mutex
	leaders []int
	reaper  *exec.Cmd
	input   io.WriteCloser
}

func (g *groups) add(pid int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.leaders = append(g.leaders, pid)
	if g.reaper == nil {
		g.reaper = exec.Command("/bin/sh", "-c", reaperScript) //nolint:noctx // it must outlive every call
		g.reaper.Env, g.reaper.Dir, g.reaper.SysProcAttr = []string{}, "/", &syscall.SysProcAttr{Setsid: true}
		if input, err := g.reaper.StdinPipe(); err == nil && g.reaper.Start() == nil {
			g.input = input
		}
	}
	g.tell()
}

func (g *groups) remove(pid int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.leaders = slices.DeleteFunc(g.leaders, func(leader int) bool { return leader == pid })
	g.tell()
}

func (g *groups) tell() {
	if g.input == nil {
		return
	}
	var line []byte
	for _, pid := range g.leaders {
		line = fmt.Appendf(line, "-%d ", pid)
	}
	_, _ = g.input.Write(append(line, '\n')) // without the reaper, cancelling still ends the groups
}

func (g *groups) list() []int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.leaders)
}

func (g *groups) close() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.input == nil {
		return nil
	}
	err := g.input.Close()
	_ = g.reaper.Wait() // it fails when a group has just ended by itself
	g.reaper, g.input = nil, nil
	return err
}
