package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/linux"
)

func (f *Facts) processes() []*linux.Process {
	activity, _ := f.Activity()
	return activity.Processes
}

// running finds a process among those that were sampled.
func (f *Facts) running(pid int) *linux.Process {
	all := f.processes()
	if i, found := slices.BinarySearchFunc(all, pid, func(p *linux.Process, pid int) int { return p.PID - pid }); found {
		return all[i]
	}
	return nil
}

// process is all that is known of a pid.
func (f *Facts) process(pid int) *linux.Process {
	p := linux.Process{ProcessStat: linux.ProcessStat{PID: pid}}
	if sampled := f.running(pid); sampled != nil {
		p = *sampled
	}
	d, _ := f.Details(pid)
	p.Status, p.User, p.Command, p.Cgroups = d.Status, d.User, d.Command, d.Cgroups
	return &p
}

// serviceOf names the service that a process belongs to, or is "".
func serviceOf(p *linux.Process) string {
	if unit := p.Unit(); strings.HasSuffix(unit, ".service") && !strings.HasPrefix(unit, "user@") {
		return unit
	}
	return ""
}

// owner names a process by what a person would restart: its service, or else itself.
func owner(p *linux.Process) string { return cmp.Or(serviceOf(p), p.Name, fmt.Sprint("pid ", p.PID)) }

// who words a process: "nginx.service (nginx, pid 812)".
func who(p *linux.Process) string {
	switch service := serviceOf(p); {
	case p.Name == "":
		return fmt.Sprint("pid ", p.PID)
	case service != "":
		return fmt.Sprintf("%s (%s, pid %d)", service, p.Name, p.PID)
	}
	return fmt.Sprintf("%s (pid %d)", p.Name, p.PID)
}

// command adds a process's command line as evidence, since a name such as python3 says little.
func (n *Finding) command(p *linux.Process) *Finding {
	if p.Command != "" {
		n.note("command", "%s, as %s", clip(p.Command, 160), cmp.Or(p.User, "?"))
	}
	return n
}

// halts records that a finding puts a process out of order, and so its service and its ports.
func (f *Facts) halts(n *Finding, p *linux.Process) {
	n.breaks = append(n.breaks, processSubject(p.PID))
	if service := serviceOf(p); service != "" {
		n.breaks = append(n.breaks, unitSubject(service))
	}
	for _, s := range f.listeners() {
		if s.PID == p.PID {
			n.breaks = append(n.breaks, portSubject(int(s.Local.Port())))
		}
	}
}

// listeners lists the listening sockets, with their owners where those can be seen.
func (f *Facts) listeners() []linux.Socket {
	return f.memos.listeners.get(f, func() (listening []linux.Socket) {
		sockets, _ := f.Sockets()
		for _, s := range sockets {
			if s.State == linux.Listen {
				listening = append(listening, s)
			}
		}
		descriptors, _ := f.Descriptors()
		linux.OwnSockets(listening, descriptors)
		return listening
	})
}

func (f *Facts) mountOf(path string) (linux.Mount, bool) {
	if path == "" {
		return linux.Mount{}, false
	}
	mounts, _ := f.Mounts()
	return linux.MountOf(mounts, f.Alias(path))
}

// inContainer reports whether the kernel's host-wide figures include others' work.
func (f *Facts) inContainer() bool {
	manager, _ := f.File("/run/systemd/container")
	docker, seen := f.Stat("/.dockerenv")
	own, _ := f.Cgroup(linux.CgroupAt("/"))
	// The machine's own root cgroup counts no tasks.
	return len(manager) > 0 || seen && docker.Err == nil || own.Tasks != nil
}
