package linux

import (
	"strconv"
	"strings"
	"time"
)

// Process joins what several files say of one process.
type Process struct {
	ProcessStat
	Resident int64     // bytes
	Started  time.Time // zero if the host's clocks disagree

	// CPU is percent of one core, and IO bytes a second. Only a sample has them; IO is nil where it was not seen.
	CPU float64
	IO  *ProcessIO

	// OurLogin marks an SSH server's process that serves nothing but Auscult's own connection.
	OurLogin bool

	// The rest is filled only for processes that were described.
	Status  *ProcessStatus
	User    string
	Command string
	Cgroups Cgroups
}

// Unit names the innermost unit that holds a described process.
func (p *Process) Unit() string {
	system, user := p.Cgroups.Units()
	if user != "" && user != "init.scope" {
		return user
	}
	return system
}

// ParseCmdline reads /proc/PID/cmdline as ps shows it. A process that renames itself pads it with NULs.
func ParseCmdline(data []byte) string {
	return strings.ReplaceAll(strings.TrimRight(string(data), "\x00 "), "\x00", " ")
}

// ProcPath is /proc/PID/name.
func ProcPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// SplitProcPath is the reverse of ProcPath. The pid is 0 for any other path.
func SplitProcPath(path string) (pid int, name string) {
	digits, name, _ := strings.Cut(strings.TrimPrefix(path, "/proc/"), "/")
	return int(number(digits)), name
}

// Descriptor is one entry of /proc/PID/fd.
type Descriptor struct {
	PID, FD int
	Target  string
}

// ParseDescriptor takes the path of a link in /proc/PID/fd.
func ParseDescriptor(path, target string) (Descriptor, bool) {
	pid, name := SplitProcPath(path)
	fd, err := strconv.Atoi(strings.TrimPrefix(name, "fd/"))
	return Descriptor{pid, fd, target}, pid > 0 && err == nil
}

// SocketTarget is the Target of a socket.
func SocketTarget(inode int64) string { return "socket:[" + strconv.FormatInt(inode, 10) + "]" }

// Path is the link itself, through which a deleted file can still be measured.
func (d Descriptor) Path() string { return ProcPath(d.PID, "fd/"+strconv.Itoa(d.FD)) }

// Socket is the inode of the socket that it holds, or 0.
func (d Descriptor) Socket() int64 {
	if inode, ok := strings.CutPrefix(d.Target, "socket:["); ok {
		return number(strings.TrimSuffix(inode, "]"))
	}
	return 0
}

// Deleted gives the former name of a link's or a mapping's target, if it was a file and is deleted.
// Anonymous memory is labelled the same way, and never had a name.
func Deleted(target string) (path string, ok bool) {
	path, ok = strings.CutSuffix(target, " (deleted)")
	for _, anonymous := range []string{"/memfd:", "/SYSV", "/dev/zero", "/[aio]", "/anon_hugepage"} {
		ok = ok && !strings.HasPrefix(path, anonymous)
	}
	return path, ok && strings.HasPrefix(path, "/")
}

// DeletedFile is a file with no name left, whose space stays taken while it is open.
type DeletedFile struct {
	Path       string
	Device     string // "major:minor", as in Mount
	Size, Used int64
	Holders    []int
}

// DeviceNumber words stat's st_dev as "major:minor".
func DeviceNumber(dev uint64) string {
	major, minor := dev>>8&0xfff|dev>>32&0xfffff000, dev&0xff|dev>>12&0xffffff00
	return strconv.FormatUint(major, 10) + ":" + strconv.FormatUint(minor, 10)
}

// OwnSockets sets the PID of each socket that a descriptor holds. Of several holders it takes the lowest,
// usually the parent of the others, and systemd only if no service has taken the socket over.
func OwnSockets(sockets []Socket, descriptors []Descriptor) {
	owners := make(map[int64]int, len(sockets))
	for _, d := range descriptors {
		if inode := d.Socket(); inode != 0 && owners[inode] <= 1 {
			owners[inode] = d.PID
		}
	}
	for i := range sockets {
		sockets[i].PID = owners[sockets[i].Inode]
	}
}

// CountDescriptors counts by pid. A process that is out of reach has no entry.
func CountDescriptors(descriptors []Descriptor) map[int]int {
	counts := map[int]int{}
	for _, d := range descriptors {
		counts[d.PID]++
	}
	return counts
}
