package apply

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/policy"
)

// place is where a path led, one name at a time and through no link. It holds the directory open, so
// nothing that is swapped into the path later can move a write.
type place struct {
	// dir is the deepest directory that exists, and missing are those still to be made below it.
	dir     *os.File
	missing []string
	name    string
	// file is nil if there is none.
	file    *os.File
	stat    unix.Stat_t
	content string
}

func openAt(dir *os.File, name string, flags int, mode uint32) (*os.File, error) {
	full := path.Join(dir.Name(), name)
	fd, err := unix.Openat(int(dir.Fd()), name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, mode)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: full, Err: err}
	}
	return os.NewFile(uintptr(fd), full), nil
}

// linkError names the link in a path.
type linkError struct{ link string }

func (e linkError) Error() string { return e.link + " is a symbolic link, and no write follows one" }

func find(name string) (_ *place, err error) {
	p := &place{name: path.Base(name)}
	if p.dir, err = os.OpenFile("/", unix.O_PATH, 0); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			p.close()
		}
	}()
	for p.missing = strings.FieldsFunc(path.Dir(name), func(r rune) bool { return r == '/' }); len(p.missing) > 0; {
		if err := p.descend(); errors.Is(err, fs.ErrNotExist) {
			return p, nil
		} else if err != nil {
			return nil, err
		}
	}
	return p, p.read()
}

func (p *place) descend() error {
	next, err := openAt(p.dir, p.missing[0], unix.O_PATH|unix.O_DIRECTORY, 0)
	if err != nil {
		name := path.Join(p.dir.Name(), p.missing[0])
		if _, notLink := os.Readlink(name); notLink == nil {
			return linkError{name}
		}
		return err
	}
	_ = p.dir.Close()
	p.dir, p.missing = next, p.missing[1:]
	return nil
}

func (p *place) read() error {
	// O_PATH opens no device and no FIFO.
	handle, err := openAt(p.dir, p.name, unix.O_PATH, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer handle.Close()
	switch err, name := unix.Fstat(int(handle.Fd()), &p.stat), handle.Name(); {
	case err != nil:
		return err
	case p.stat.Mode&unix.S_IFMT == unix.S_IFLNK:
		return linkError{name}
	case p.stat.Mode&unix.S_IFMT != unix.S_IFREG:
		return fmt.Errorf("%s is not a regular file", name)
	case p.stat.Nlink > 1:
		return policy.Refuse("hard link", "%s has other names (hard links), which may lie outside the writable paths", name)
	case p.stat.Size > change.MaxFile:
		return fmt.Errorf("%s is larger than %d MiB", name, change.MaxFile>>20)
	}
	if p.file, err = os.Open(fmt.Sprintf("/proc/self/fd/%d", handle.Fd())); err != nil {
		return &fs.PathError{Op: "open", Path: handle.Name(), Err: errors.Unwrap(err)}
	}
	content, err := io.ReadAll(io.LimitReader(p.file, change.MaxFile+1))
	if p.content = string(content); err == nil {
		err = p.unchanged()
	}
	return err
}

func (p *place) close() {
	_ = p.dir.Close()
	_ = p.file.Close() // harmless on nil
}

func (p *place) sum() string {
	if p.file == nil {
		return ""
	}
	return change.Sum(p.content)
}

// pin holds no hash of the content, against which guesses at a secret could be tested. Any write moves the
// change time, which no program can set.
func (p *place) pin() string {
	if p.file == nil {
		return change.Sum("absent")
	}
	return change.Sum(identity(p.stat), change.View(p.content))
}

func identity(st unix.Stat_t) string {
	return fmt.Sprint(st.Ino, st.Size, st.Mode, st.Uid, st.Gid, st.Ctim)
}

// unchanged checks that the name still leads to the file as it was read.
func (p *place) unchanged() error {
	var now unix.Stat_t
	err := unix.Fstatat(int(p.dir.Fd()), p.name, &now, unix.AT_SYMLINK_NOFOLLOW)
	if p.file == nil && errors.Is(err, fs.ErrNotExist) || p.file != nil && err == nil && identity(now) == identity(p.stat) {
		return nil
	}
	return errors.New("something else is writing the file")
}

// write makes the missing directories, and replaces or creates the file.
func (p *place) write(content string) error {
	for len(p.missing) > 0 {
		err := unix.Mkdirat(int(p.dir.Fd()), p.missing[0], 0o755)
		if err == nil {
			err = errors.Join(syncDir(p.dir), p.descend())
		}
		if err == nil { // whatever the umask
			err = unix.Fchmodat(int(p.dir.Fd()), ".", 0o755|setgidOf(p.dir), 0)
		}
		if err != nil {
			return err
		}
	}
	return replace(p.dir, p.name, content, p.dress, p.unchanged)
}

func setgidOf(dir *os.File) uint32 {
	var st unix.Stat_t
	_ = unix.Fstat(int(dir.Fd()), &st) // cannot fail on an open descriptor
	return st.Mode & unix.S_ISGID
}

// remove deletes the file, and as many directories above it as are empty, up to a number.
func (p *place) remove(dirs int) error {
	if err := p.unchanged(); err != nil {
		return err
	}
	if err := errors.Join(unix.Unlinkat(int(p.dir.Fd()), p.name, 0), syncDir(p.dir)); err != nil {
		return err
	}
	for dir := p.dir; dirs > 0; dirs-- {
		parent, err := openAt(dir, "..", unix.O_PATH, 0)
		if err != nil {
			break
		}
		defer parent.Close()
		if unix.Unlinkat(int(parent.Fd()), filepath.Base(dir.Name()), unix.AT_REMOVEDIR) != nil {
			break
		}
		dir = parent
	}
	return nil
}

// dropDraft removes what an interrupted write left.
func (p *place) dropDraft() { _ = unix.Unlinkat(int(p.dir.Fd()), draftOf(p.name), 0) }
