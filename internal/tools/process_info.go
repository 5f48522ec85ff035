package tools

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

var processInfo = tool.Define(tool.Spec{
	Name:     "process_info",
	Summary:  "Show one process: what started it, state, memory, limits against use, open files, sockets and locks.",
	Risk:     tool.State,
	Examples: []string{"--pid 812"},
}, showProcess)

type pidQuery struct {
	PID int `json:"pid" required:"true" min:"1" help:"Process id."`
}

type processView struct {
	PID       int       `json:"pid"`
	InnerPID  int       `json:"pid_in_container,omitempty"`
	Name      string    `json:"name"`
	Command   string    `json:"command"`
	Program   string    `json:"program,omitempty"`
	Package   string    `json:"package,omitempty"`
	Directory string    `json:"directory,omitempty"`
	User      string    `json:"user"`
	Started   time.Time `json:"started,omitzero"`

	Origin    string `json:"origin"`
	Unit      string `json:"unit,omitempty"`
	Container string `json:"container,omitempty"`
	Cgroup    string `json:"cgroup"`
	// Ancestors starts with the parent. Children counts by state.
	Ancestors []ancestorRow `json:"ancestors"`
	Children  []stateCount  `json:"children"`

	State       string          `json:"state"`
	WaitChannel string          `json:"wait_channel,omitempty"`
	Tracer      int             `json:"tracer,omitempty"`
	Nice        int             `json:"nice"`
	CPUTime     measure.Seconds `json:"cpu_time"`
	Threads     []stateCount    `json:"threads"`
	Memory      processMemory   `json:"memory"`
	Read        *measure.Bytes  `json:"read,omitempty"`
	Written     *measure.Bytes  `json:"written,omitempty"`

	// Usage is that of its whole cgroup, except for open files.
	Usage     usageView `json:"usage"`
	UserTasks *int64    `json:"user_task_limit,omitempty"`
	heldView
}

type ancestorRow struct {
	PID  int    `json:"pid"`
	Name string `json:"name"`
	User string `json:"user"`
}

type processMemory struct {
	Resident     measure.Bytes  `json:"resident"`
	Peak         measure.Bytes  `json:"peak"`
	Anonymous    measure.Bytes  `json:"anonymous"`
	Swap         measure.Bytes  `json:"swap"`
	Virtual      measure.Bytes  `json:"virtual"`
	VirtualLimit *measure.Bytes `json:"virtual_limit,omitempty"`
}

// processFacts is the first look at a process: all that needs only its number.
type processFacts struct {
	*linux.Process
	all         []*linux.Process
	files       collect.Files
	links       []host.Link // its program, then its directory
	descriptors []linux.Descriptor
}

func (f processFacts) file(name string) host.File { return f.files[linux.ProcPath(f.PID, name)] }

func showProcess(ctx context.Context, h host.Host, q pidQuery) (v processView, err error) {
	f, err := lookAtProcess(ctx, h, q.PID)
	if err != nil {
		return v, err
	}
	chain := ancestry(f.Process, f.all)
	err = collect.Together(func() error {
		return collect.Describe(ctx, h, chain[1:], collect.Owner)
	}, func() error {
		return collect.Describe(ctx, h, chain[:1], collect.Owner, collect.Command)
	}, func() (err error) {
		v.Usage, err = cgroupUsage(ctx, h, f.Cgroups)
		return err
	}, func() (err error) {
		v.heldView, err = showHeld(ctx, h, f)
		return err
	}, func() error {
		id := f.Cgroups.Container()
		v.Container = cmp.Or(collect.ContainerNames(ctx, h, id)[id], shortContainerID(f.Process))
		return nil
	}, func() error {
		// A container's program is not the host's file of that name.
		if program := strings.TrimSuffix(f.links[0].Target, " (deleted)"); f.Cgroups.Container() == "" {
			v.Package = collect.Owners(ctx, h, program)[program]
		}
		return nil
	})
	if err != nil {
		return v, err
	}
	v.addLineage(chain, f.all)
	v.addState(f)
	return v, nil
}

func lookAtProcess(ctx context.Context, h host.Host, pid int) (f processFacts, err error) {
	paths := []string{"/proc/locks"}
	for _, name := range []string{"status", "cgroup", "limits", "wchan", "io", "maps", "task/*/stat"} {
		paths = append(paths, linux.ProcPath(pid, name))
	}
	err = collect.Together(func() (err error) {
		f.all, err = collect.Processes(ctx, h)
		return err
	}, func() (err error) {
		f.files, err = collect.Read(ctx, h, paths...)
		return err
	}, func() (err error) {
		f.links, err = h.Links(ctx, linux.ProcPath(pid, "exe"), linux.ProcPath(pid, "cwd"))
		return err
	}, func() (err error) {
		f.descriptors, err = collect.Descriptors(ctx, h, "its open files and sockets", pid)
		return err
	})
	if err != nil {
		return f, err
	}
	if f.Process = withPID(f.all, pid); f.Process != nil {
		f.Cgroups = linux.ParseCgroups(f.file("cgroup").Data)
		return f, nil
	}
	switch s, _ := linux.ParseProcessStatus(f.files[linux.ProcPath(pid, "status")].Data); {
	case s.Leader == pid:
		return f, status.Errorf(status.NotFound, "process %d on %s is Auscult's own", pid, h.Name())
	case s.Leader != 0:
		return f, status.Errorf(status.NotFound, "%d is a thread on %s; its process is %d", pid, h.Name(), s.Leader)
	case withPID(f.all, 1) == nil:
		return f, status.Errorf(status.NotFound, "no process %d on %s that this account may see; /proc hides other users' from all but root", pid, h.Name())
	}
	return f, status.Errorf(status.NotFound, "no process %d on %s; it may have exited", pid, h.Name())
}

// withPID searches a list that is in order of pid.
func withPID(all []*linux.Process, pid int) *linux.Process {
	if i, found := slices.BinarySearchFunc(all, pid, func(p *linux.Process, pid int) int { return p.PID - pid }); found {
		return all[i]
	}
	return nil
}

// ancestry is a process, its parent and so on. The bound also ends a loop, which reused pids can make.
func ancestry(p *linux.Process, all []*linux.Process) (chain []*linux.Process) {
	const generations = 32
	for ; p != nil && len(chain) < generations && !slices.Contains(chain, p); p = withPID(all, p.Parent) {
		chain = append(chain, p)
	}
	return chain
}

func (v *processView) addLineage(chain, all []*linux.Process) {
	p := chain[0]
	v.Unit, v.Cgroup, v.Origin = p.Unit(), p.Cgroups.Path(), originOf(chain, v.Container)
	v.Ancestors = []ancestorRow{}
	for _, a := range chain[1:] {
		v.Ancestors = append(v.Ancestors, ancestorRow{a.PID, a.Name, a.User})
	}
	children := slices.DeleteFunc(slices.Clone(all), func(c *linux.Process) bool { return c.Parent != p.PID })
	v.Children = countStates(children, func(c *linux.Process) string { return c.State.String() })
}

// originOf words what started a process. The cgroup outlives the parents, but cannot tell cron's jobs from
// logins, since both get a session.
func originOf(chain []*linux.Process, container string) string {
	p := chain[0]
	below := func(names ...string) bool {
		return slices.ContainsFunc(chain[1:], func(a *linux.Process) bool { return slices.Contains(names, a.Name) })
	}
	switch system, user := p.Cgroups.Units(); {
	case p.Kernel || p.PID == 1:
		return "the kernel"
	case container != "":
		return "container " + container
	case below("cron", "crond", "anacron", "atd"):
		return "a cron job"
	case below("sshd", "sshd-session", "dropbear") && (system == "" || strings.HasPrefix(system, "session-")):
		return phrase(", ", "an SSH login", system)
	case strings.HasPrefix(system, "session-") || below("login"):
		return phrase(", ", "a login", system)
	case user != "" && user != "init.scope":
		return "user unit " + user + " of " + system
	case system != "" && system != "init.scope":
		return "unit " + system
	}
	return "no unit, container, login or cron job"
}

func (v *processView) addState(f processFacts) {
	const commandWidth = 1500
	limits := linux.ParseLimits(f.file("limits").Data)
	s := cmp.Or(f.Status, &linux.ProcessStatus{})
	v.PID, v.InnerPID, v.Name, v.Command, v.User = f.PID, s.InnerPID, f.Name, commandOf(f.Process, commandWidth), cmp.Or(f.User, "?")
	v.Program, v.Directory, v.Started = f.links[0].Target, f.links[1].Target, f.Started.Truncate(time.Second)
	v.State, v.Tracer, v.Nice, v.CPUTime = f.State.String(), s.Tracer, f.Nice, measure.Span(time.Duration(f.Ticks)*linux.Tick)
	v.WaitChannel = strings.TrimPrefix(strings.TrimSpace(string(f.file("wchan").Data)), "0")
	v.Memory = processMemory{
		Resident: measure.Bytes(f.Resident), Peak: measure.Bytes(s.PeakResident), Anonymous: measure.Bytes(s.Anonymous),
		Swap: measure.Bytes(s.Swap), Virtual: measure.Bytes(f.Virtual),
	}
	if limit, known := limits[linux.AddressSpace]; known {
		v.Memory.VirtualLimit = limitOf[measure.Bytes](limit.Soft)
	}
	if limit, known := limits[linux.MaxProcesses]; known && s.UID != 0 { // the kernel does not hold root to it
		v.UserTasks = limitOf[int64](limit.Soft)
	}
	if io, ok := linux.ParseProcessIO(f.file("io").Data); ok {
		v.Read, v.Written = new(measure.Bytes(io.Read)), new(measure.Bytes(io.Written))
	}
	if !f.Kernel && f.State != linux.Zombie {
		v.Usage.Files = openFiles(len(f.descriptors), limits)
	}
	var threads []linux.ProcessState
	for name, file := range f.files {
		if thread, ok := linux.ParseProcessStat(file.Data); ok && strings.HasSuffix(name, "/stat") {
			threads = append(threads, thread.State)
		}
	}
	v.Threads = countStates(threads, linux.ProcessState.String)
}
