package collect

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
)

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
	files, err := Read(ctx, h, detailPaths(details, pids)...)
	describe(h, processes, details, files)
	return err
}

func detailPaths(details []Detail, pids []int) []string {
	var paths []string
	for _, d := range details {
		paths = append(paths, procPaths(string(d), pids)...)
	}
	if slices.Contains(details, Owner) {
		paths = append(paths, etcPasswd)
	}
	return paths
}

func describe(h host.Host, processes []*linux.Process, details []Detail, files Files) {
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
					p.Resident = cmp.Or(s.Resident, p.Resident) // newer kernels keep stat's figure only roughly
				}
			}
		}
		if unseen(hidden) {
			h.Missed(map[Detail]string{Owner: "owners of processes", Command: "command lines", Cgroup: "units of processes"}[d], hidden)
		}
	}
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
		} else if unseen(f.Err) {
			hidden = f.Err
		}
	}
	if hidden != nil {
		h.Missed("limits of other users' processes", hidden)
	}
	return limits, err
}

// Identify describes the processes with these numbers in one round trip, for those who have not listed them all.
// One that has exited, or is our own, has no entry.
func Identify(ctx context.Context, h host.Host, pids ...int) (map[int]*linux.Process, error) {
	if !slices.ContainsFunc(pids, func(pid int) bool { return pid > 0 }) {
		return nil, nil
	}
	processes, _, err := identify(ctx, h, []Detail{Owner, Command, Cgroup}, pids)
	return processes, err
}

// IdentifyWithUsers is Identify without command lines, and with the local users from the same round trip.
func IdentifyWithUsers(ctx context.Context, h host.Host, pids ...int) (map[int]*linux.Process, linux.Accounts, error) {
	processes, files, err := identify(ctx, h, []Detail{Owner, Cgroup}, pids)
	return processes, linux.ParseAccounts(files[etcPasswd].Data), err
}

func identify(ctx context.Context, h host.Host, details []Detail, pids []int) (map[int]*linux.Process, Files, error) {
	pids = slices.Compact(slices.Sorted(slices.Values(pids)))
	paths := []string{procStat, etcPasswd}
	if pids = slices.DeleteFunc(pids, func(pid int) bool { return pid <= 0 }); len(pids) > 0 {
		paths = slices.Concat([]string{procStat}, procPaths("stat", pids), detailPaths(details, pids))
	}
	files, err := Read(ctx, h, paths...)
	if err != nil {
		return nil, nil, err
	}
	processes, _, err := parseProcesses(ctx, h, files)
	describe(h, processes, details, files)
	byPID := make(map[int]*linux.Process, len(processes))
	for _, p := range processes {
		byPID[p.PID] = p
	}
	return byPID, files, err
}

// Programs gives the path of each process's program, where that is within reach.
func Programs(ctx context.Context, h host.Host) (map[int]string, error) {
	links, err := h.Links(ctx, "/proc/*/exe")
	programs := make(map[int]string, len(links))
	for _, link := range links {
		if pid, _ := linux.SplitProcPath(link.Path); link.Err == nil {
			programs[pid] = strings.TrimSuffix(link.Target, " (deleted)")
		}
	}
	return programs, err
}
