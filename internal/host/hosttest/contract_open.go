//go:build linux

package hosttest

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/auscult/auscult/internal/host"
)

func (c contract) readAll(file host.Resolved) []byte {
	c.Helper()
	data, err := c.readAt(file, 1<<20, 0)
	c.fails("the end of "+file.Path, err, io.EOF)
	return data
}

func (c contract) readAt(file host.Resolved, n int, offset int64) ([]byte, error) {
	raw, err := c.Open(c.Context(), file)
	if err != nil {
		return nil, err
	}
	defer raw.Close()
	data := make([]byte, n)
	n, err = raw.ReadAt(c.Context(), data, offset)
	return data[:n], err
}

func (c contract) resolved(path string) host.Resolved {
	c.Helper()
	file, err := c.Resolve(c.Context(), path)
	c.must(err)
	return file
}

func (c contract) open() {
	for _, name := range oddNames() {
		if got := c.readAll(c.resolved(c.write(name, name+"\x00"))); string(got) != name+"\x00" {
			c.Errorf("%q holds %q", name, got)
		}
	}
	content := strings.Repeat("0123456789abcde", 20_000)
	file := c.resolved(c.write("large", content))
	for _, part := range [][2]int{{0, 1}, {7, 100_000}, {299_990, 10}, {299_990, 11}, {300_000, 5}, {400_000, 5}} {
		offset, n := part[0], part[1]
		want := content[min(offset, len(content)):min(offset+n, len(content))]
		if got, err := c.readAt(file, n, int64(offset)); string(got) != want || errors.Is(err, io.EOF) != (len(want) < n) {
			c.Errorf("%d bytes at %d: got %d, %v", n, offset, len(got), err)
		}
	}
	_, err := c.readAt(c.resolved(c.fifo()), 1, 0)
	c.fails("FIFO", err, host.ErrNotRegular)
}

// openSwapped changes a path between the policy's look and the read.
func (c contract) openSwapped() {
	rotated := c.resolved("/etc/passwd") // in a place that only root can change
	c.readAll(rotated)
	rotated.Inode++
	_, err := c.readAt(rotated, 1, 0)
	c.fails("another inode", err, host.ErrReplaced)
	secret := c.write("private/x", "secret")
	for name, swap := range map[string]func(path string) error{
		"link": func(path string) error { return os.Symlink(secret, path) },
		"FIFO": func(path string) error { return syscall.Mkfifo(path, 0o644) },
		"file": func(path string) error { return os.Link(secret, path) },
		"parent": func(path string) error {
			return errors.Join(os.Remove(filepath.Dir(path)), os.Symlink("private", filepath.Dir(path)))
		},
	} {
		file := c.resolved(c.write(name+"/x", "public"))
		c.must(errors.Join(os.Rename(file.Path, c.dir+"/old"+name), swap(file.Path)))
		if name == "parent" {
			file.Inode = c.resolved(secret).Inode // as if the swap had come in the middle of Resolve
		}
		if got, err := c.readAt(file, 64, 0); len(got) > 0 || err == nil || errors.Is(err, io.EOF) {
			c.Errorf("swapped for a %s: read %q, %v", name, got, err)
		}
	}
}
