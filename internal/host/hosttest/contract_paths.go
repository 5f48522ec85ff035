//go:build linux

package hosttest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/status"
)

func (c contract) sameInfo(got host.Info, path string, stat func(string) (os.FileInfo, error)) {
	c.Helper()
	info, err := stat(path)
	c.must(err)
	raw, _ := info.Sys().(*syscall.Stat_t)
	if got.Err != nil || got.Path != path || got.Mode != info.Mode() || got.Size != info.Size() || got.Inode != raw.Ino ||
		got.UID != int(raw.Uid) || got.Used != raw.Blocks*512 || got.Modified.Unix() != info.ModTime().Unix() {
		c.Errorf("%q: got %+v, want %+v", path, got, raw)
	}
}

func (c contract) stat() {
	var links []string
	for i, name := range oddNames() {
		links = append(links, c.link(fmt.Sprint(i, name), c.write(name, name)))
	}
	plain, err := c.Stat(c.Context(), host.NoFollow, append(links, c.fifo(), c.dir+"/absent")...)
	c.must(err)
	followed, err := c.Stat(c.Context(), host.Follow, links...)
	c.must(err)
	targets, err := c.Links(c.Context(), append(links, c.dir+"/plain")...)
	c.must(err)
	for i, name := range oddNames() {
		c.sameInfo(plain[i], links[i], os.Lstat)
		c.sameInfo(followed[i], links[i], os.Stat)
		if want := c.dir + "/" + name; plain[i].Target != want || targets[i].Target != want {
			c.Errorf("targets %q and %q, want %q", plain[i].Target, targets[i].Target, want)
		}
	}
	c.sameInfo(plain[len(links)], c.dir+"/fifo", os.Lstat)
	c.fails("absent", plain[len(links)+1].Err, fs.ErrNotExist)
	c.fails("not a link", targets[len(links)].Err, syscall.EINVAL)
}

func (c contract) resolve() {
	c.link("via", "real")
	for i, name := range append(oddNames(), "st*r") {
		want := c.write("real/"+name, "x")
		for _, path := range []string{want, c.dir + "/via/" + name, c.link(fmt.Sprint(i), "via/"+name)} {
			got, err := c.Resolve(c.Context(), path)
			c.must(err)
			c.sameInfo(got.Info, want, os.Lstat)
			if n := len(got.Parents); n != strings.Count(want, "/") || got.Parents[0].Path != "/" || got.Parents[n-1].Path != c.dir+"/real" {
				c.Errorf("parents of %q: %+v", path, got.Parents)
			}
		}
	}
	if root, err := c.Resolve(c.Context(), "/"); err != nil || !root.Mode.IsDir() || len(root.Parents) != 0 {
		c.Errorf("/: got %+v, %v", root, err)
	}
	for _, path := range []string{c.dir + "/absent", c.dir + "/absent/x", c.link("dangling", "absent/x"), c.dir + "/real/plain/x"} {
		if _, err := c.Resolve(c.Context(), path); status.Of(err) != status.NotFound {
			c.Errorf("%s: got %v, want not found", path, err)
		}
	}
	if _, err := c.Resolve(c.Context(), c.link("loop", "loop")); err == nil {
		c.Error("a loop of links resolved")
	}
}

func (c contract) walked(dir string, depth int) (paths []string, err error) {
	err = c.Walk(c.Context(), dir, depth, func(info host.Info) error {
		c.sameInfo(info, info.Path, os.Lstat)
		paths = append(paths, info.Path)
		return nil
	})
	return paths, err
}

func (c contract) walk() {
	top := []string{c.dir + "/sub", c.link("out", "/etc"), c.write(".hidden", ""), c.fifo()}
	all := slices.Clone(top)
	for _, name := range oddNames() {
		all = append(all, c.write("sub/"+name, name))
	}
	for depth, want := range [][]string{all, top, all} {
		got, err := c.walked(c.dir, depth)
		c.must(err)
		c.sameNames(fmt.Sprint("depth ", depth), got, want)
	}
	enough, visits := errors.New("enough"), 0
	if err := c.Walk(c.Context(), c.dir, 0, func(host.Info) error { visits++; return enough }); !errors.Is(err, enough) || visits != 1 {
		c.Errorf("stopping: %d visits, %v", visits, err)
	}
	_, err := c.walked(c.dir+"/absent", 1)
	c.fails("absent", err, fs.ErrNotExist)
	c.write("real/inner/secret", "")
	if got, err := c.walked(c.link("via", "real")+"/inner", 1); err == nil {
		c.Errorf("walked through a link: %q", got)
	}
}
