package linux

import "time"

// Vitals are the host-wide figures that cost next to nothing to read.
type Vitals struct {
	Stat
	Uptime time.Duration
	Load   Load
	Memory Memory
	// Pressure is nil on a kernel that keeps none, as RHEL's do unless booted with psi=1.
	Pressure *Pressures
}

// Pressures is /proc/pressure.
type Pressures struct{ CPU, Memory, IO Pressure }

// FileSystem is a mount with its fill, in bytes. With Err, the figures are unknown.
type FileSystem struct {
	Mount
	Size, Used, Available int64
	Inodes, UsedInodes    uint64 // Inodes is 0 where there is no fixed number
	Err                   error
}

// Percent is the fill as df counts it: blocks reserved for root are neither used nor available.
func (f FileSystem) Percent() float64 { return percent(float64(f.Used), float64(f.Used+f.Available)) }

// InodePercent is the share of inodes in use.
func (f FileSystem) InodePercent() float64 { return percent(float64(f.UsedInodes), float64(f.Inodes)) }

func percent(part, whole float64) float64 {
	if whole <= 0 {
		return 0
	}
	return 100 * part / whole
}

// Fill is what takes the space and inodes below a directory, on its one file system.
type Fill struct {
	Usage
	// Largest and Crowded are directories, by bytes and by entries. Files are the largest files.
	Largest, Crowded, Files []Usage
	// Unreadable counts the directories that could not be entered; CutShort means that time ran out.
	Unreadable int
	CutShort   bool
}

// Usage is the bytes on disk and the entries at and below a path.
type Usage struct {
	Path     string
	Used     int64
	Entries  int
	Modified time.Time // of a file
}
