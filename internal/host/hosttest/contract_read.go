//go:build linux

package hosttest

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/host"
)

func (c contract) read() {
	var paths, want []string
	for i, name := range oddNames() {
		content := []string{"", "no newline", "\x00\xff\x00\x00B\n\n", "head: cannot open 'x': Permission denied\n", strings.Repeat("x", 200_000)}[i%5]
		paths, want = append(paths, c.write(name, content)), append(want, content)
	}
	files, err := c.Read(c.Context(), append(paths, c.dir+"/absent", c.dir+"/absent\xe9", c.fifo(), c.dir, paths[1])...)
	if c.must(err); len(files) != len(paths)+5 {
		c.Fatalf("got %d entries for %d paths", len(files), len(paths)+5)
	}
	for i, path := range paths {
		if f := files[i]; f.Path != path || f.Err != nil || string(f.Data) != want[i] {
			c.Errorf("%q: got %q, %.40q, %v", path, f.Path, f.Data, f.Err)
		}
	}
	rest := files[len(paths):]
	c.fails("absent", rest[0].Err, fs.ErrNotExist)
	c.fails("absent with an odd name", rest[1].Err, fs.ErrNotExist)
	c.fails("FIFO", rest[2].Err, host.ErrNotRegular)
	c.fails("directory", rest[3].Err, host.ErrNotRegular)
	if string(rest[4].Data) != want[1] {
		c.Errorf("a path given twice: got %q", rest[4].Data)
	}
}

func (c contract) readMany() {
	const n = 4100 // more than one batch of the shell host
	for i := range n {
		c.write(fmt.Sprint(i), fmt.Sprint(i))
	}
	files, err := c.Read(c.Context(), c.dir+"/*")
	if c.must(err); len(files) != n {
		c.Fatalf("got %d files, want %d", len(files), n)
	}
	for _, f := range files {
		if string(f.Data) != filepath.Base(f.Path) {
			c.Fatalf("%s holds %q, %v", f.Path, f.Data, f.Err)
		}
	}
}

func (c contract) globs() {
	var all []string
	for _, name := range oddNames() {
		all = append(all, c.write("d [1]/"+name, "x"))
	}
	c.write("d [1]/.hidden", "x")
	a, b := c.write("a/log/x.log", ""), c.write("b/log/y.log", "")
	for glob, want := range map[string][]string{
		"d [1]/*": all, "*/log/*.log": {a, b}, "*/log/x.log": {a}, "a/*/x*g": {a}, "a/*.none": nil, "none/*": nil, "none*/x/*": nil,
		"a/log/*/*": nil,
	} {
		matches, err := c.Glob(c.Context(), c.dir+"/"+glob)
		c.must(err)
		var got []string
		for _, m := range matches {
			c.must(m.Err)
			got = append(got, m.Path)
		}
		c.sameNames(glob, got, want)
	}
}

func (c contract) proc() {
	files, err := c.Read(c.Context(), "/proc/*/stat", "/proc/sys/kernel/pid_max")
	c.must(err)
	me := fmt.Sprintf("/proc/%d", os.Getpid())
	if !slices.ContainsFunc(files, func(f host.File) bool { return f.Path == me+"/stat" && bytes.HasPrefix(f.Data, []byte(me[6:]+" (")) }) {
		c.Error("our own stat is missing")
	}
	if slices.ContainsFunc(files, func(f host.File) bool { return strings.Contains(f.Path, "self") }) {
		c.Error("/proc/* matched more than pids")
	}
	want, err := os.ReadFile("/proc/sys/kernel/pid_max")
	if c.must(err); !bytes.Equal(files[len(files)-1].Data, want) {
		c.Errorf("pid_max: got %q, want %q", files[len(files)-1].Data, want)
	}
	// A remote host packs a batch with a table of sockets.
	files, err = c.Read(c.Context(), c.dir+"/absent", "/proc/net/unix", "/proc/sys/kernel/pid_max", "/proc/sys/vm/compact_memory")
	if c.must(err); !bytes.HasPrefix(files[1].Data, []byte("Num")) || !bytes.Equal(files[2].Data, want) || files[3].Err == nil {
		c.Errorf("beside a table of sockets: got %.300v", files)
	}
	c.fails("absent beside a table of sockets", files[0].Err, fs.ErrNotExist)
	held, err := os.Open(c.write("held", "x"))
	c.must(errors.Join(err, os.Remove(held.Name())))
	defer held.Close()
	links, err := c.Links(c.Context(), me+"/fd/*")
	if c.must(err); !slices.ContainsFunc(links, func(l host.Link) bool { return l.Target == held.Name()+" (deleted)" }) {
		c.Errorf("the deleted file is not among %v", links)
	}
	mounts, err := c.Resolve(c.Context(), "/proc/mounts")
	if c.must(err); len(c.readAll(mounts)) == 0 {
		c.Error("/proc/mounts is empty")
	}
}
