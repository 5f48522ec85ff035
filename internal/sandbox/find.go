//go:build linux && (amd64 || arm64)

package sandbox

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
)

// found is a file that exists for the script. Its descriptor opens nothing, so it wakes no device and waits on no FIFO.
type found struct {
	fd   int
	path string
	stat unix.Stat_t
}

func (f found) kind() fs.FileMode { return kindOf(f.stat.Mode) }

func kindOf(mode uint32) fs.FileMode {
	switch mode & unix.S_IFMT {
	case unix.S_IFREG:
		return 0
	case unix.S_IFDIR:
		return fs.ModeDir
	case unix.S_IFLNK:
		return fs.ModeSymlink
	}
	return fs.ModeIrregular
}

// isPipe is true of the script's own pipes. A FIFO has a path.
func (f found) isPipe() bool { return strings.HasPrefix(f.path, "pipe:") }

// find follows the path in a call's first two arguments. However it got there, it judges the file that it reached.
func (r request) find(follow bool) (found, error) {
	name, err := r.text(r.args[1])
	if err != nil || name == "" {
		return found{}, cmp.Or(err, error(unix.ENOENT))
	}
	if !path.IsAbs(name) {
		from := "cwd"
		if dir := int32(r.args[0]); dir != unix.AT_FDCWD {
			from = "fd/" + strconv.Itoa(int(dir))
		}
		var buffer [unix.PathMax]byte
		n, err := unix.Readlinkat(r.proc, from, buffer[:])
		if err != nil {
			return found{}, unix.EBADF
		}
		name = strings.TrimSuffix(string(buffer[:n]), "/") + "/" + name
	}
	// "self" would mean the broker, so these are followed here.
	if n := slices.Index([]string{"/dev/stdin", "/dev/stdout", "/dev/stderr"}, name); n >= 0 {
		name = "/dev/fd/" + strconv.Itoa(n)
	}
	if dir, last := path.Split(name); dir == "/dev/fd/" || dir == "/proc/self/fd/" {
		if n, err := strconv.ParseInt(last, 10, 32); err == nil && follow {
			return r.held(int32(n))
		}
	}
	if rest, ok := strings.CutPrefix(name, "/proc/self/"); ok {
		ids := strings.Fields(r.field("status", "NStgid:"))
		name = "/proc/" + strings.Join(ids[max(len(ids)-1, 0):], "") + "/" + rest
	}
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_IN_ROOT | unix.RESOLVE_NO_MAGICLINKS}
	if !follow {
		how.Flags |= unix.O_NOFOLLOW
	}
	fd, err := unix.Openat2(r.root, name, &how)
	for tries := 0; err == unix.EAGAIN && tries < 64; tries++ { //nolint:errorlint // a bare errno
		fd, err = unix.Openat2(r.root, name, &how) // a rename anywhere on the host makes ".." try again
	}
	return r.judge(fd, err)
}

// held finds a file that the script has a descriptor of.
func (r request) held(fd int32) (found, error) {
	return r.judge(unix.Openat(r.proc, "fd/"+strconv.Itoa(int(fd)), unix.O_PATH|unix.O_CLOEXEC, 0))
}

func (r request) judge(fd int, err error) (found, error) {
	if err != nil {
		return found{}, err
	}
	f := found{fd: fd}
	f.path, err = os.Readlink(ourLink(fd))
	err = cmp.Or(err, unix.Fstat(fd, &f.stat))
	// The kernel adds this to the name of a file that was removed, which then matches no denial.
	gone := strings.HasSuffix(f.path, " (deleted)") && !own(f.path)
	if err == nil && !f.isPipe() && (gone || !r.shows(f.path, f.kind())) {
		err = unix.ENOENT
	}
	if err != nil {
		closeFD(fd)
	}
	return f, err
}

func ourLink(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

func (b broker) shows(name string, kind fs.FileMode) bool {
	return path.IsAbs(name) && (name == "/" || name == "/tmp" || own(name) || b.view.Shows(name, kind))
}

// reads decides on content.
func (b broker) reads(f found) bool {
	switch {
	case f.kind() == fs.ModeDir, f.isPipe():
		return true
	case linux.Within(f.path, "/proc"): // the rest would be read with Auscult's privileges
		return slices.Contains([]string{"status", "stat", "statm", "cmdline", "comm", "limits"}, path.Base(f.path))
	case own(f.path):
		return true
	case f.kind() != 0:
		return false
	}
	file := host.Resolved{Info: host.Info{Path: f.path, Mode: fs.FileMode(f.stat.Mode).Perm()}}
	for _, dir := range host.Ancestors(f.path) {
		var st unix.Stat_t
		if unix.Fstatat(b.root, "."+dir, &st, unix.AT_SYMLINK_NOFOLLOW) != nil || kindOf(st.Mode) != fs.ModeDir {
			return false
		}
		file.Parents = append(file.Parents, host.Info{Path: dir, Mode: fs.ModeDir | fs.FileMode(st.Mode).Perm()})
	}
	return b.view.Reads(file)
}

// field is the rest of a line in one of the thread's files in /proc, or "".
func (r request) field(file, label string) string {
	text, _ := os.ReadFile(ourLink(r.proc) + "/" + file)
	_, rest, _ := strings.Cut("\n"+string(text), "\n"+label)
	value, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(value)
}
