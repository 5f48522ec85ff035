//go:build linux

package hosttest

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
)

func (c contract) descriptors() {
	file, err := os.Open(c.write("held\n by us", "x"))
	c.must(errors.Join(err, os.Remove(file.Name())))
	defer file.Close()
	socket, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	c.must(err)
	// A high number, which a listing reaches only after its first part.
	late, err := unix.FcntlInt(uintptr(socket), unix.F_DUPFD_CLOEXEC, 5*host.EarlyDescriptors)
	c.must(errors.Join(err, unix.Close(socket)))
	defer unix.Close(late)
	var st unix.Stat_t
	c.must(unix.Fstat(late, &st))

	deleted := linux.Descriptor{PID: os.Getpid(), FD: int(file.Fd()), Target: file.Name() + " (deleted)"}
	held := linux.Descriptor{PID: os.Getpid(), FD: late, Target: fmt.Sprintf("socket:[%d]", st.Ino)}
	for _, search := range []host.DescriptorSearch{{}, {Early: true}, {Deleted: true}, {Sockets: []int64{1, held.Socket()}}} {
		got, err := c.Descriptors(c.Context(), search)
		c.must(err)
		for _, want := range []linux.Descriptor{deleted, held} {
			if search.Keeps(want) && !slices.Contains(got.Descriptors, want) {
				c.Errorf("%+v does not give %+v", search, want)
			}
		}
		if _, err := os.ReadDir("/proc/1/fd"); errors.Is(err, os.ErrPermission) {
			c.fails("another user's descriptors", got.Hidden, os.ErrPermission)
		}
	}
	c.sharedSocket()
}

// A socket with two descriptors must not end the search for another.
func (c contract) sharedSocket() {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	c.must(err)
	var search host.DescriptorSearch
	for i, fd := range []int{pair[0], pair[1]} {
		var st unix.Stat_t
		c.must(unix.Fstat(fd, &st))
		search.Sockets = append(search.Sockets, int64(st.Ino))
		for range 2 {
			copied, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, (6+i)*host.EarlyDescriptors)
			c.must(err)
			c.Cleanup(func() { _ = unix.Close(copied) })
		}
		c.must(unix.Close(fd))
	}
	got, err := c.Descriptors(c.Context(), search)
	c.must(err)
	for _, inode := range search.Sockets {
		if !slices.ContainsFunc(got.Descriptors, func(d linux.Descriptor) bool { return d.Socket() == inode }) {
			c.Errorf("no holder of %d among %d descriptors", inode, len(got.Descriptors))
		}
	}
}

func (c contract) readStart() {
	long := strings.Repeat("0123456789", host.StartBytes)
	files, err := c.ReadStart(c.Context(), c.write("long", long), c.write("short", "x"), c.dir+"/absent")
	c.must(err)
	if got := string(files[0].Data); got != long[:host.StartBytes] || string(files[1].Data) != "x" {
		c.Errorf("got %d bytes, and %q", len(got), files[1].Data)
	}
	c.fails("absent", files[2].Err, os.ErrNotExist)
	files, err = c.Read(c.Context(), c.dir+"/long")
	if c.must(err); string(files[0].Data) != long {
		c.Errorf("a whole read then gave %d bytes", len(files[0].Data))
	}
}
