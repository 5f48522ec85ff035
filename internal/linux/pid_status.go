package linux

import "strings"

// ProcessStatus is what /proc/PID/status adds to stat. Sizes are bytes.
type ProcessStatus struct {
	// UID is the effective one.
	UID int
	// Leader is the process that a thread belongs to.
	Leader, Tracer         int
	Resident, PeakResident int64
	Anonymous, Swap        int64
	// InnerPID is its number in its own PID namespace, if that is not ours.
	InnerPID int
}

// ParseProcessStatus reads /proc/PID/status.
func ParseProcessStatus(data []byte) (s ProcessStatus, ok bool) {
	for line := range strings.Lines(string(data)) {
		name, value, _ := strings.Cut(line, ":")
		var f [4]string
		n, _ := splitInto(f[:], value)
		switch name {
		case "Uid":
			s.UID, ok = int(number(f[1])), n > 1
		case "Tgid":
			s.Leader = int(number(f[0]))
		case "TracerPid":
			s.Tracer = int(number(f[0]))
		case "NSpid":
			if n > 1 {
				s.InnerPID = int(number(f[n-1]))
			}
		case "VmRSS":
			s.Resident = number(f[0]) << 10
		case "VmHWM":
			s.PeakResident = number(f[0]) << 10
		case "RssAnon":
			s.Anonymous = number(f[0]) << 10
		case "VmSwap":
			s.Swap = number(f[0]) << 10
			return s, ok // the other half of the file is of no use here
		}
	}
	return s, ok
}
