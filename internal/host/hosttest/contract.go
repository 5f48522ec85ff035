//go:build linux

package hosttest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/status"
)

// Contract checks a host.System that sees this machine's files, against what the os package says of them.
func Contract(t *testing.T, system host.System) {
	t.Helper()
	for name, check := range map[string]func(contract){
		"self": contract.self, "read": contract.read, "read many": contract.readMany, "globs": contract.globs,
		"proc": contract.proc, "stat": contract.stat, "resolve": contract.resolve, "walk": contract.walk,
		"open": contract.open, "open swapped": contract.openSwapped, "statfs": contract.statfs, "run": contract.run,
		"permissions": contract.permissions, "concurrent": contract.concurrent, "cancelled": contract.cancelled,
		"search": contract.search, "scan": contract.scan, "get": contract.get, "descriptors": contract.descriptors, "read start": contract.readStart,
	} {
		t.Run(name, func(t *testing.T) {
			dir, err := filepath.EvalSymlinks(t.TempDir())
			if err != nil {
				t.Fatal(err)
			}
			check(contract{t, system, dir})
		})
	}
}

type contract struct {
	*testing.T
	host.System
	dir string
}

// oddNames are names that a shell, an option parser or a line-based protocol would get wrong.
func oddNames() []string {
	return []string{
		"plain", "two words", "-rf", "line\nbreak", "ends\n", "caf\xe9", "naïve", "it's", `a"b`, `back\slash`, "$(touch pwned)", "`id`",
		"a;b|c&d", "q?[x]", "H", "a -> b", "a: b", "\x01\x81\x88", " lead", "%s%n",
	}
}

func (c contract) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c contract) write(name, content string) string {
	c.Helper()
	path := c.dir + "/" + name
	c.must(os.MkdirAll(filepath.Dir(path), 0o755))
	c.must(os.WriteFile(path, []byte(content), 0o644))
	return path
}

func (c contract) link(name, target string) string {
	c.Helper()
	c.must(os.Symlink(target, c.dir+"/"+name))
	return c.dir + "/" + name
}

func (c contract) fifo() string {
	c.must(syscall.Mkfifo(c.dir+"/fifo", 0o644))
	return c.dir + "/fifo"
}

func (c contract) fails(what string, err, want error) {
	c.Helper()
	if !errors.Is(err, want) {
		c.Errorf("%s: got error %v, want %v", what, err, want)
	}
}

func (c contract) sameNames(what string, got, want []string) {
	c.Helper()
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		c.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}

func (c contract) self() {
	self, err := c.Self(c.Context())
	c.must(err)
	if self.UID != os.Geteuid() || self.PageSize != os.Getpagesize() || self.User == "" || self.Zone == nil {
		c.Errorf("got %+v", self)
	}
}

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
