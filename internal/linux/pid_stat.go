package linux

import (
	"strings"
	"time"
)

// Tick is the unit of CPU time in /proc. USER_HZ is 100 on every architecture that Linux servers use.
const Tick = 10 * time.Millisecond

// ProcessStat is /proc/PID/stat.
type ProcessStat struct {
	PID, Parent, Session int
	Name                 string
	State                ProcessState
	Kernel               bool // a kernel thread
	Nice, Threads        int
	Ticks                int64 // user and system, since it started
	StartTick            int64 // since boot
	Virtual              int64 // bytes
	ResidentPages        int64
}

// ProcessState is the kernel's letter for what a process is doing.
type ProcessState byte

// The states that point to a fault.
const (
	Blocked ProcessState = 'D'
	Stopped ProcessState = 'T'
	Zombie  ProcessState = 'Z'
)

func (s ProcessState) String() string {
	switch s {
	case 'R':
		return "running"
	case 'S':
		return "sleeping"
	case 'I':
		return "idle"
	case Blocked:
		return "blocked"
	case Stopped:
		return "stopped"
	case 't':
		return "traced"
	case Zombie:
		return "zombie"
	}
	return string(rune(s))
}

// ParseProcessStat reads /proc/PID/stat. The name may hold spaces and parentheses,
// so the fields start after the last ")".
func ParseProcessStat(data []byte) (ProcessStat, bool) {
	const kernelThread = 0x00200000 // PF_KTHREAD
	pid, rest, _ := strings.Cut(string(data), " (")
	end := strings.LastIndexByte(rest, ')')
	var f [22]string
	if n, _ := splitInto(f[:], rest[end+1:]); end < 0 || n < len(f) || number(pid) <= 0 {
		return ProcessStat{}, false
	}
	return ProcessStat{
		PID: int(number(pid)), Name: rest[:end], State: ProcessState(f[0][0]),
		Parent: int(number(f[1])), Session: int(number(f[3])), Kernel: number(f[6])&kernelThread != 0,
		Ticks: number(f[11]) + number(f[12]),
		Nice:  int(number(f[16])), Threads: int(number(f[17])), StartTick: number(f[19]),
		Virtual: number(f[20]), ResidentPages: number(f[21]),
	}, true
}
