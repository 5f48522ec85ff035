//go:build linux

package hosttest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"
	"syscall"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/status"
)

func (c contract) statfs() {
	var want syscall.Statfs_t
	c.must(syscall.Statfs(c.dir, &want))
	spaces, err := c.StatFS(c.Context(), c.dir+"/absent", c.dir, "/proc")
	c.must(err)
	c.fails("absent", spaces[0].Err, fs.ErrNotExist)
	if got := spaces[1]; got.Err != nil || got.Size%int64(want.Frsize) != 0 || uint64(got.Size)/uint64(want.Frsize) != want.Blocks || got.Available > got.Free { //nolint:unconvert // 32 bits on some processors
		c.Errorf("got %+v, want %+v", got, want)
	}
	if spaces[2].Err != nil || spaces[2].Size != 0 {
		c.Errorf("/proc: got %+v", spaces[2])
	}
}

func (c contract) output(ctx context.Context, cmd host.Command) (string, error) {
	stream, err := c.Start(ctx, cmd)
	if err != nil {
		return "", err
	}
	defer stream.Close()
	out, err := io.ReadAll(stream)
	return string(out), err
}

func (c contract) run() {
	for _, name := range oddNames() {
		out, err := c.output(c.Context(), host.StatFSCommand(c.write(name, "")))
		if space := host.ParseSpace(name, out); err != nil || space.Size == 0 {
			c.Errorf("%q: got %q, %v", name, out, err)
		}
	}
	_, err := c.output(c.Context(), host.StatFSCommand(c.dir+"/absent"))
	if exit, ok := errors.AsType[*host.ExitError](err); !ok || exit.Status != 1 || !strings.Contains(exit.Stderr, "No such file") {
		c.Errorf("a failing program: got %#v", err)
	}
	if _, err := c.output(c.Context(), host.Command{}); status.Of(err) != status.Unavailable {
		c.Errorf("a missing program: got %v", err)
	}
}

// permissions uses a file that not even root may read, so that it runs under any account.
func (c contract) permissions() {
	const closed = "/proc/sys/vm/compact_memory"
	if _, err := os.Stat(closed); err != nil {
		c.Skip(err)
	}
	files, err := c.Read(c.Context(), closed, "/proc/uptime")
	c.must(errors.Join(err, files[1].Err))
	c.fails("Read", files[0].Err, fs.ErrPermission)
	matches, err := c.Readable(c.Context(), closed, "/proc/uptime", c.dir+"/absent")
	c.must(errors.Join(err, matches[1].Err))
	c.fails("Readable", matches[0].Err, fs.ErrPermission)
	c.fails("Readable, absent", matches[2].Err, fs.ErrNotExist)
	_, err = c.readAt(c.resolved(closed), 1, 0)
	c.fails("Open", err, fs.ErrPermission)
}

func (c contract) concurrent() {
	var wg sync.WaitGroup
	for i := range 50 {
		content := strings.Repeat(fmt.Sprint(i, " "), i*500)
		path := c.write(fmt.Sprint(i), content)
		wg.Go(func() {
			files, err := c.Read(c.Context(), path, path+".absent")
			if err != nil || string(files[0].Data) != content || !errors.Is(files[1].Err, fs.ErrNotExist) {
				c.Errorf("%s: %v", path, err)
			}
		})
	}
	wg.Wait()
}

func (c contract) cancelled() {
	ctx, cancel := context.WithCancel(c.Context())
	cancel()
	_, err := c.Read(ctx, "/proc/uptime")
	c.fails("Read", err, context.Canceled)
	_, err = c.output(ctx, host.StatFSCommand("/"))
	c.fails("Start", err, context.Canceled)
	c.self()
}
