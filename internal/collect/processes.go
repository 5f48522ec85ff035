package collect

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/status"
)

// Processes lists every process but our own, by pid.
func Processes(ctx context.Context, h host.Host) ([]*linux.Process, error) {
	files, err := Read(ctx, h, procStat, "/proc/*/stat")
	if err != nil {
		return nil, err
	}
	return processesIn(ctx, h, files)
}

// Rates says what SampleProcesses measures.
type Rates bool

// I/O costs a second file for each process, and root for those of other users.
const (
	CPU      Rates = false
	CPUAndIO Rates = true
)

// SampleProcesses lists processes with what they used during a Window. The sample also holds /proc/stat and
// any other counters that the caller names.
func SampleProcesses(ctx context.Context, h host.Host, rates Rates, also ...string) ([]*linux.Process, Sample, error) {
	paths := append([]string{procStat, "/proc/*/stat"}, also...)
	if rates == CPUAndIO {
		paths = append(paths, "/proc/*/io")
	}
	s, err := Twice(ctx, h, Window, paths...)
	if err != nil {
		return nil, s, err
	}
	processes, err := processesIn(ctx, h, s.After)
	var hidden error
	for _, p := range processes {
		// A process that is new, perhaps under an old pid, did all its work in the window.
		before, old := linux.ParseProcessStat(s.Before[linux.ProcPath(p.PID, "stat")].Data)
		if old = old && before.StartTick == p.StartTick; !old {
			before.Ticks = 0
		}
		// Ticks are coarse, and could put a thread above a whole core.
		p.CPU = min(math.Round(s.Rate(before.Ticks, p.Ticks)*linux.Tick.Seconds()*100), float64(100*max(p.Threads, 1)))
		if rates == CPU {
			continue
		}
		path := linux.ProcPath(p.PID, "io")
		var first linux.ProcessIO
		if old {
			first, _ = linux.ParseProcessIO(s.Before[path].Data)
		}
		if last, ok := linux.ParseProcessIO(s.After[path].Data); ok {
			p.IO = &linux.ProcessIO{Read: int64(s.Rate(first.Read, last.Read)), Written: int64(s.Rate(first.Written, last.Written))}
		} else if unseen(s.After[path].Err) && p.State != linux.Zombie {
			hidden = s.After[path].Err
		}
	}
	if hidden != nil {
		h.Missed("I/O of other users' processes", hidden)
	} else if rates == CPUAndIO && err == nil && !slices.ContainsFunc(processes, func(p *linux.Process) bool { return p.IO != nil }) {
		h.Missed("I/O of processes", errors.New("the kernel was built without CONFIG_TASK_IO_ACCOUNTING"))
	}
	return processes, s, err
}

func processesIn(ctx context.Context, h host.Host, files Files) ([]*linux.Process, error) {
	self, err := h.Self(ctx)
	if err != nil {
		return nil, err
	}
	stat, err := Parse(files, procStat, linux.ParseStat)
	if err != nil {
		return nil, err
	}
	now, sawInit := self.Now(), false
	processes := make([]*linux.Process, 0, len(files))
	for path, f := range files {
		if pid, name := linux.SplitProcPath(path); pid == 0 || name != "stat" {
			continue
		}
		s, ok := linux.ParseProcessStat(f.Data)
		if sawInit = sawInit || s.PID == 1; ok && !self.Owns(s.PID, s.Parent, s.Session) {
			processes = append(processes, newProcess(s, self, stat.Boot, now))
		}
	}
	if !sawInit {
		h.Missed("other users' processes", whyHidden(ctx, h))
	}
	slices.SortFunc(processes, func(a, b *linux.Process) int { return a.PID - b.PID })
	return processes, nil
}

func newProcess(s linux.ProcessStat, self host.Self, boot, now time.Time) *linux.Process {
	const slack = 2 * time.Second // boot time and skew are whole seconds
	p := &linux.Process{ProcessStat: s, Resident: s.ResidentPages * int64(self.PageSize)}
	// A container can show its own boot beside ticks that count from the machine's.
	if started := boot.Add(time.Duration(s.StartTick) * linux.Tick); started.Before(now) {
		p.Started = started
	} else if started.Before(now.Add(slack)) {
		p.Started = now
	}
	return p
}

// whyHidden explains a /proc without PID 1.
func whyHidden(ctx context.Context, h host.Host) error {
	mounts, _ := Mounts(ctx, h)
	proc, _ := linux.MountOf(mounts, "/proc")
	option := func(prefix string) string {
		if i := slices.IndexFunc(proc.Options, func(o string) bool { return strings.HasPrefix(o, prefix) }); i >= 0 {
			return proc.Options[i]
		}
		return ""
	}
	switch hidepid, gid := option("hidepid="), option("gid="); {
	case hidepid == "":
		return errors.New("/proc does not show them to this account; use root")
	case gid == "":
		return errors.New("/proc is mounted with " + hidepid + "; use root")
	default:
		return errors.New("/proc is mounted with " + hidepid + "; use root, or join the group with " + gid)
	}
}

// Detail is a part of a process that costs one more file.
type Detail string

// The details, named after their files.
const (
	Owner   Detail = "status"  // Status and User
	Command Detail = "cmdline" // Command
	Cgroup  Detail = "cgroup"  // Cgroups
)

// Describe fills in details, or all three if none is named, in one round trip. A process that has exited
// since it was listed keeps none.
func Describe(ctx context.Context, h host.Host, processes []*linux.Process, details ...Detail) error {
	const worthAGlob = 500
	if len(processes) == 0 {
		return nil
	}
	if len(details) == 0 {
		details = []Detail{Owner, Command, Cgroup}
	}
	var pids []int
	if len(processes) < worthAGlob {
		pids = PIDs(processes)
	}
	var paths []string
	for _, d := range details {
		paths = append(paths, procPaths(string(d), pids)...)
	}
	if slices.Contains(details, Owner) {
		paths = append(paths, etcPasswd)
	}
	files, err := Read(ctx, h, paths...)
	if err != nil {
		return err
	}
	users := linux.ParseAccounts(files[etcPasswd].Data)
	for _, d := range details {
		hidden := files["/proc/*/"+string(d)].Err
		for _, p := range processes {
			f, found := files[linux.ProcPath(p.PID, string(d))]
			switch {
			case unseen(f.Err):
				hidden = f.Err
			case !found:
			case d == Command:
				p.Command = linux.ParseCmdline(f.Data)
			case d == Cgroup:
				p.Cgroups = linux.ParseCgroups(f.Data)
			default:
				if s, ok := linux.ParseProcessStatus(f.Data); ok {
					p.Status, p.User = &s, users.Name(s.UID)
				}
			}
		}
		if unseen(hidden) {
			h.Missed(map[Detail]string{Owner: "owners of processes", Command: "command lines", Cgroup: "units of processes"}[d], hidden)
		}
	}
	return nil
}

// PIDs lists the numbers of processes.
func PIDs(processes []*linux.Process) []int {
	pids := make([]int, len(processes))
	for i, p := range processes {
		pids[i] = p.PID
	}
	return pids
}

// Limits reads the resource limits of some processes, or of all if none is named.
func Limits(ctx context.Context, h host.Host, pids ...int) (map[int]linux.Limits, error) {
	files, err := h.Read(ctx, procPaths("limits", pids)...)
	limits := make(map[int]linux.Limits, len(files))
	var hidden error
	for _, f := range files {
		if pid, _ := linux.SplitProcPath(f.Path); f.Err == nil {
			limits[pid] = linux.ParseLimits(f.Data)
		} else if status.Of(f.Err) != status.NotFound {
			hidden = f.Err
		}
	}
	if hidden != nil {
		h.Missed("limits of other users' processes", hidden)
	}
	return limits, err
}
