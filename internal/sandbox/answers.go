//go:build linux && (amd64 || arm64)

package sandbox

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"path"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// answer does for the script what its call would have done, within the view.
func (r request) answer() (int64, error) {
	switch a := r.args; r.number {
	case unix.SYS_OPENAT:
		return r.open(a[2])
	case unix.SYS_NEWFSTATAT:
		return 0, r.describe(a[3], func(f found) error { return r.write(a[2], bytesOf(&f.stat)) })
	case unix.SYS_STATX:
		return 0, r.describe(a[2], func(f found) error {
			var st unix.Statx_t
			if err := unix.Statx(f.fd, "", unix.AT_EMPTY_PATH, int(uint32(a[3])), &st); err != nil {
				return err
			}
			return r.write(a[4], bytesOf(&st))
		})
	case unix.SYS_FACCESSAT:
		return 0, r.describe(0, r.access)
	case unix.SYS_FACCESSAT2:
		return 0, r.describe(a[3], r.access)
	case unix.SYS_GETDENTS64:
		return r.list(int32(a[0]), a[1], min(int(uint32(a[2])), 64<<10))
	}
	return 0, unix.ENOSYS
}

func bytesOf[T any](v *T) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(v)), unsafe.Sizeof(*v)) }

func (r request) open(flags uint64) (int64, error) {
	f, err := r.find(flags&unix.O_NOFOLLOW == 0)
	if err != nil {
		return 0, err
	}
	defer closeFD(f.fd)
	if f.kind() == fs.ModeSymlink {
		return 0, unix.ELOOP
	} else if !r.reads(f) {
		return 0, unix.EACCES
	}
	// O_NONBLOCK keeps the broker from waiting for another's lease.
	fd, err := unix.Open(ourLink(f.fd), unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK|int(flags&unix.O_DIRECTORY), 0)
	if err != nil {
		return 0, err
	}
	defer closeFD(fd)
	if err := unix.SetNonblock(fd, flags&unix.O_NONBLOCK != 0); err != nil {
		return 0, err
	}
	return r.install(fd, 0, 0, flags)
}

// describe answers from the broker's side, which can see into a granted folder that the script's user cannot.
func (r request) describe(flags uint64, answer func(found) error) error {
	f, err := r.find(flags&unix.AT_SYMLINK_NOFOLLOW == 0)
	if err != nil {
		return err
	}
	defer closeFD(f.fd)
	if own(f.path) || f.isPipe() {
		return errGoOn
	}
	return answer(f)
}

func (r request) access(f found) error {
	mode := uint32(r.args[2])
	if mode&unix.W_OK != 0 {
		return unix.EROFS
	} else if mode&unix.R_OK != 0 && !r.reads(f) {
		return unix.EACCES
	}
	return unix.Access(ourLink(f.fd), mode)
}

// list gives the next entries of a directory that exist for the script. The broker cannot move the script's
// descriptor on, so it reads from the same place in one of its own, and puts that in its stead.
func (r request) list(theirs int32, address uint64, size int) (int64, error) {
	dir, err := r.held(theirs)
	if err != nil {
		return 0, err
	}
	defer closeFD(dir.fd)
	info := "fdinfo/" + strconv.Itoa(int(theirs))
	at, noPlace := strconv.ParseInt(r.field(info, "pos:"), 10, 64)
	flags, noFlags := strconv.ParseUint(r.field(info, "flags:"), 8, 64)
	if cmp.Or(noPlace, noFlags) != nil {
		return 0, unix.EBADF
	}
	fd, err := unix.Open(ourLink(dir.fd), unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer closeFD(fd)
	if _, err := unix.Seek(fd, at, io.SeekStart); err != nil {
		return 0, err
	}
	var shown []byte
	for entries := make([]byte, size); len(shown) == 0; {
		n, err := unix.Getdents(fd, entries)
		if errors.Is(err, unix.EINTR) {
			continue
		} else if n <= 0 {
			return 0, err
		}
		shown = r.sift(dir, entries[:n])
	}
	if err := r.write(address, shown); err != nil {
		return 0, err
	}
	_, err = r.install(fd, unix.SECCOMP_ADDFD_FLAG_SETFD, theirs, flags)
	return int64(len(shown)), err
}

// sift drops the hidden ones from the kernel's struct linux_dirent64 records.
func (b broker) sift(dir found, entries []byte) (shown []byte) {
	const lengthAt, typeAt, nameAt = 16, 18, 19
	for len(entries) > 0 {
		entry := entries[:binary.NativeEndian.Uint16(entries[lengthAt:])]
		entries = entries[len(entry):]
		text, _, _ := bytes.Cut(entry[nameAt:], []byte{0})
		name, st := string(text), unix.Stat_t{Mode: uint32(entry[typeAt]) << 12}
		if entry[typeAt] == unix.DT_UNKNOWN {
			_ = unix.Fstatat(dir.fd, name, &st, unix.AT_SYMLINK_NOFOLLOW) // it then counts as irregular
		}
		if name == "." || name == ".." || b.shows(path.Join(dir.path, name), kindOf(st.Mode)) {
			shown = append(shown, entry...)
		}
	}
	return shown
}
