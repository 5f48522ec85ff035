package host

import (
	"fmt"
)

// SpaceFormat makes stat -f print what ParseSpace reads.
const SpaceFormat = "%S %b %f %a %c %d"

// StatFSCommand measures one mount from a process of its own, which a hung mount can keep.
func StatFSCommand(mount string) Command {
	return command(Facts, "stat", "-f", "-c", SpaceFormat, "--", mount)
}

// ParseSpace reads a line in SpaceFormat.
func ParseSpace(mount, line string) Space {
	var block, size, free, available int64
	s := Space{Path: mount}
	// Some file systems report inode counts that stat prints as negative or as "?"; they have none to run out of.
	if n, err := fmt.Sscan(line, &block, &size, &free, &available, &s.Inodes, &s.FreeInodes); n < 4 {
		s.Err = fmt.Errorf("unexpected output from stat: %w", err)
	} else if err != nil {
		s.Inodes, s.FreeInodes = 0, 0
	}
	s.Size, s.Free, s.Available = block*size, block*free, block*available
	return s
}
