package host

import (
	"errors"
	"io/fs"
	"time"
)

// Why a path was not read, beside the kernel's own errors.
var (
	ErrNotRegular = errors.New("not a regular file")
	ErrTooLarge   = errors.New("larger than 64 MiB")
	ErrReplaced   = errors.New("moved or replaced while it was being read; ask again")
)

// File is the content of one path.
type File struct {
	Path string
	Data []byte
	Err  error
}

// Match is one name.
type Match struct {
	Path string
	Err  error
}

// Link is one symbolic link.
type Link struct {
	Path, Target string
	Err          error
}

// LinkMode says what Stat does with a symbolic link.
type LinkMode bool

// The two ways to stat.
const (
	NoFollow LinkMode = false
	Follow   LinkMode = true
)

// Info describes one path.
type Info struct {
	Path       string
	Mode       fs.FileMode
	UID, GID   int
	Size       int64
	Used       int64 // bytes on disk
	Links      uint64
	Dev, Inode uint64
	Modified   time.Time // whole seconds
	Target     string    // of a symbolic link
	Err        error
}

// Resolved is a path without links.
type Resolved struct {
	Info
	// Parents are the directories above it, from "/" down.
	Parents []Info
}

// Space is the fill of one file system.
type Space struct {
	Path                  string
	Size, Free, Available int64
	Inodes, FreeInodes    uint64
	Err                   error
}

// Ancestors lists the directories above a clean absolute path, from "/" down.
func Ancestors(path string) []string {
	var dirs []string
	for i := range len(path) - 1 {
		if path[i] == '/' {
			dirs = append(dirs, path[:max(i, 1)])
		}
	}
	return dirs
}

// FileMode converts the kernel's st_mode.
func FileMode(raw uint32) fs.FileMode {
	mode := fs.FileMode(raw & 0o777)
	switch raw & 0o170000 {
	case 0o040000:
		mode |= fs.ModeDir
	case 0o120000:
		mode |= fs.ModeSymlink
	case 0o010000:
		mode |= fs.ModeNamedPipe
	case 0o140000:
		mode |= fs.ModeSocket
	case 0o020000:
		mode |= fs.ModeDevice | fs.ModeCharDevice
	case 0o060000:
		mode |= fs.ModeDevice
	case 0o100000:
	default:
		mode |= fs.ModeIrregular
	}
	if raw&0o4000 != 0 {
		mode |= fs.ModeSetuid
	}
	if raw&0o2000 != 0 {
		mode |= fs.ModeSetgid
	}
	if raw&0o1000 != 0 {
		mode |= fs.ModeSticky
	}
	return mode
}

// Kind names the type of a file.
func Kind(mode fs.FileMode) string {
	switch {
	case mode.IsRegular():
		return "file"
	case mode.IsDir():
		return "directory"
	case mode&fs.ModeSymlink != 0:
		return "link"
	case mode&fs.ModeNamedPipe != 0:
		return "FIFO"
	case mode&fs.ModeSocket != 0:
		return "socket"
	case mode&fs.ModeDevice != 0:
		return "device"
	}
	return "special file"
}

// Hidden stands for a path that the operator's deny list covers.
const Hidden = "[hidden]"
