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
	processes, sawInit, err := parseProcesses(ctx, h, files)
	if err == nil && !sawInit {
		h.Missed("other users' processes", whyHidden(ctx, h))
	}
	return processes, err
}

func parseProcesses(ctx context.Context, h host.Host, files Files) (processes []*linux.Process, sawInit bool, err error) {
	self, err := h.Self(ctx)
	if err != nil {
		return nil, false, err
	}
	stat, err := Parse(files, procStat, linux.ParseStat)
	if err != nil {
		return nil, false, err
	}
	now := self.Now()
	processes = make([]*linux.Process, 0, len(files))
	var above []int
	for path, f := range files {
		if pid, name := linux.SplitProcPath(path); pid == 0 || name != "stat" {
			continue
		}
		s, ok := linux.ParseProcessStat(f.Data)
		if sawInit = sawInit || s.PID == 1; ok && !self.Owns(s.PID, s.Parent, s.Session) {
			processes = append(processes, newProcess(s, self, stat.Boot, now))
		} else if ok && self.PID == 0 && s.PID == s.Session && s.Name != "dropbear" { // whose connection can lead our session itself
			above = append(above, s.Parent)
		}
	}
	slices.SortFunc(processes, func(a, b *linux.Process) int { return a.PID - b.PID })
	markLogins(processes, above)
	return processes, sawInit, nil
}

// markLogins marks the SSH server's process above each of our shells, unless it also carries someone's other
// work, and OpenSSH's privileged half above that, which leads the connection's session.
func markLogins(processes []*linux.Process, parents []int) {
	mark := func(pid int, names ...string) *linux.Process {
		i, found := slices.BinarySearchFunc(processes, pid, func(p *linux.Process, pid int) int { return p.PID - pid })
		if !found || !slices.Contains(names, processes[i].Name) ||
			slices.ContainsFunc(processes, func(p *linux.Process) bool { return p.Parent == pid && !p.OurLogin }) {
			return nil
		}
		processes[i].OurLogin = true
		return processes[i]
	}
	for _, pid := range parents {
		if p := mark(pid, "sshd", "sshd-session", "dropbear"); p != nil && p.Parent == p.Session {
			mark(p.Parent, "sshd", "sshd-session")
		}
	}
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
