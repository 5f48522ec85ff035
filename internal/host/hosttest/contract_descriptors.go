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
