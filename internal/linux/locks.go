package linux

import (
	"strconv"
	"strings"
)

// Lock is one line of /proc/locks. A waiter has the ID of the lock that it waits for.
type Lock struct {
	ID      int
	Waiting bool
	Kind    string // flock, posix, ofdlck or lease
	Access  string // read or write
	PID     int    // -1 for a lock that belongs to an open file, not to a process
	Device  string // "major:minor", as in Mount
	Inode   uint64
}

// ParseLocks reads /proc/locks.
func ParseLocks(data []byte) []Lock {
	var locks []Lock
	for line := range strings.Lines(string(data)) {
		id, rest, _ := strings.Cut(line, ":")
		rest, waiting := strings.CutPrefix(strings.TrimSpace(rest), "->")
		var f [5]string
		splitInto(f[:], rest)
		if file := strings.Split(f[4], ":"); len(file) == 3 {
			inode, _ := strconv.ParseUint(file[2], 10, 64)
			locks = append(locks, Lock{
				ID: int(number(id)), Waiting: waiting, Kind: strings.ToLower(f[0]), Access: strings.ToLower(f[2]), PID: int(number(f[3])),
				Device: strconv.FormatInt(hexadecimal(file[0]), 10) + ":" + strconv.FormatInt(hexadecimal(file[1]), 10), Inode: inode,
			})
		}
	}
	return locks
}
