package host

import (
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/status"
)

// DescriptorSearch narrows a look at what every process holds open. Set one field, or none for all.
// It only preselects: a machine may give more.
type DescriptorSearch struct {
	// Early keeps those numbered below EarlyDescriptors, where nearly every listener is, and all of PID 1's.
	Early bool
	// Sockets keeps the holders of these inodes. The search may end once each has one other than PID 1.
	Sockets []int64
	// Deleted keeps files that have lost their name.
	Deleted bool
}

// EarlyDescriptors bounds DescriptorSearch.Early.
const EarlyDescriptors = 100

// Keeps reports whether a machine must give a descriptor.
func (s DescriptorSearch) Keeps(d linux.Descriptor) bool {
	switch {
	case s.Early:
		return d.FD < EarlyDescriptors || d.PID == 1
	case s.Deleted:
		return strings.HasSuffix(d.Target, " (deleted)")
	}
	return len(s.Sockets) == 0 || slices.Contains(s.Sockets, d.Socket())
}

// Held is what processes hold open, in no set order. Hidden is why some of it could not be seen.
type Held struct {
	Descriptors []linux.Descriptor
	Hidden      error
}

// Add takes in a link of /proc/PID/fd. One that has gone hides nothing.
func (h *Held) Add(link Link) {
	if d, ok := linux.ParseDescriptor(link.Path, link.Target); ok && link.Err == nil {
		h.Descriptors = append(h.Descriptors, d)
	} else if link.Err != nil && status.Of(link.Err) != status.NotFound {
		h.Hidden = link.Err
	}
}
