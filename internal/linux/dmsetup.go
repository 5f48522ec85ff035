package linux

import (
	"fmt"
	"strings"
)

// ParseMapperStatus reads dmsetup status. It words the state of each device that has one: thin pools,
// snapshots, LVM RAID and multipath. The formats are in the kernel's admin-guide/device-mapper.
func ParseMapperStatus(data []byte) map[string]string {
	states := map[string]string{}
	for line := range strings.Lines(string(data)) {
		name, rest, _ := strings.Cut(line, ": ")
		if f := strings.Fields(rest); len(f) > 3 {
			if state := mapperState(f[2], f[3:]); state != "" {
				states[name] = state
			}
		}
	}
	return states
}

func mapperState(target string, f []string) string {
	share := func(fraction string) string {
		used, total, _ := strings.Cut(fraction, "/")
		return fmt.Sprintf("%.1f%%", percent(decimal(used), decimal(total)))
	}
	switch {
	case f[0] == "Fail" || f[0] == "Error" || f[0] == "Invalid" || f[0] == "Overflow":
		return target + ": " + strings.ToLower(f[0])
	case target == "thin-pool" && len(f) > 4:
		state := "thin pool, data " + share(f[2]) + " full, metadata " + share(f[1])
		if f[4] != "rw" {
			state += ", " + strings.ReplaceAll(f[4], "_", " ")
		}
		return state
	case target == "snapshot" && strings.Contains(f[0], "/"):
		return "snapshot, " + share(f[0]) + " full"
	case target == "raid" && len(f) > 3:
		return fmt.Sprintf("%s, %d of %s members failed, %s in sync", f[0], strings.Count(f[2], "D"), f[1], share(f[3]))
	case target == "multipath":
		paths := map[string]int{}
		for i := 1; i < len(f); i++ {
			if strings.Contains(f[i-1], ":") {
				paths[f[i]]++
			}
		}
		return fmt.Sprintf("%d of %d paths failed", paths["F"], paths["A"]+paths["F"])
	}
	return ""
}

// BlockDevice is one entry of /sys/class/block.
type BlockDevice struct {
	Name   string // the kernel's, such as dm-0
	Label  string // device mapper's, such as vg-root
	Number string // "major:minor"
	Kind   string // disk, part, loop, lvm, crypt, raid1 and so on
	Model  string
	Size   int64
	// Parents are the devices that it is built on.
	Parents  []string
	ReadOnly bool
}
