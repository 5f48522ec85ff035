//go:build linux && (amd64 || arm64)

package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/auscult/auscult/internal/linux"
)

// The sandbox's own places.
const (
	scratch    = "/scratch"
	scriptFile = "/script"
	// site is where the new root is put together. Every host has it, and the trees are taken before it is covered.
	site = "/dev"
)

func devices() []string { return []string{"/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"} }

// own reports whether a path is the sandbox's own, and so never a part of the view.
func own(name string) bool {
	return slices.ContainsFunc([]string{scratch, scriptFile, "/proc", "/dev"}, func(dir string) bool { return linux.Within(name, dir) })
}

// build replaces the root with one that holds the view and nothing else.
func build(p plan) error {
	// Nothing that is mounted here reaches the host, nor the other way.
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return needs(userNamespaces, err)
	}
	trees := map[string]int{}
	for _, name := range slices.Concat(slices.DeleteFunc(p.View.Trees, own), devices()) {
		var err error
		if trees[name], err = readOnlyCopy(name); err != nil {
			return needs("a read-only mount of "+name+", on "+kernel, err)
		}
	}
	const inert = unix.MS_NOSUID | unix.MS_NODEV
	unix.Umask(0o022)
	err := unix.Mount("sandbox", site, "tmpfs", inert, "mode=755")
	for name, tree := range trees {
		err = cmp.Or(err, attach(tree, site+name))
	}
	if err != nil {
		return needs("to mount its view", err)
	}
	owner := ""
	if p.Nobody {
		owner = fmt.Sprintf(",uid=%d,gid=%[1]d", nobody)
	}
	if err := mountNew("tmpfs", scratch, inert, fmt.Sprintf("mode=700,size=%d,nr_inodes=%d%s", maxScratch, maxFiles, owner)); err != nil {
		return needs("a scratch directory that a user other than root owns", err)
	}
	if err := mountNew("proc", "/proc", inert|unix.MS_NOEXEC|unix.MS_RDONLY, "subset=pid"); err != nil {
		return needs("a /proc of its own, which a container that masks parts of /proc forbids", err)
	}
	if err := cmp.Or(os.Chdir(site), unix.PivotRoot(".", "."), unix.Unmount(".", unix.MNT_DETACH), os.Chdir("/")); err != nil {
		return needs("a root of its own", err)
	}
	return needs("to finish its root", furnish(p))
}

func readOnlyCopy(name string) (int, error) {
	// A link that was swapped in since policy saw the path would put other files under its name.
	at, err := unix.Openat2(unix.AT_FDCWD, name, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return 0, err
	}
	defer closeFD(at)
	tree, err := unix.OpenTree(at, "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE|unix.AT_EMPTY_PATH)
	if err != nil {
		return 0, err
	}
	attr := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NOSUID}
	if !slices.Contains(devices(), name) {
		attr.Attr_set |= unix.MOUNT_ATTR_NODEV
	}
	return tree, unix.MountSetattr(tree, "", unix.AT_RECURSIVE|unix.AT_EMPTY_PATH, &attr)
}

func attach(tree int, at string) error {
	defer closeFD(tree)
	var st unix.Stat_t
	if err := cmp.Or(unix.Fstat(tree, &st), os.MkdirAll(path.Dir(at), 0o755)); err != nil {
		return err
	}
	var err error
	if st.Mode&unix.S_IFMT == unix.S_IFDIR {
		err = unix.Mkdir(at, 0o755)
	} else {
		err = unix.Mknod(at, unix.S_IFREG, 0)
	}
	return cmp.Or(err, unix.MoveMount(tree, "", unix.AT_FDCWD, at, unix.MOVE_MOUNT_F_EMPTY_PATH))
}

func mountNew(kind, at string, flags uintptr, options string) error {
	return cmp.Or(os.Mkdir(site+at, 0o755), unix.Mount(kind, site+at, kind, flags, options))
}

// furnish runs inside the new root, where no link can lead to the host's files.
func furnish(p plan) error {
	for _, links := range []map[string]string{p.View.Links, {
		"/dev/fd": "/proc/self/fd", "/dev/stdin": "fd/0", "/dev/stdout": "fd/1", "/dev/stderr": "fd/2", "/dev/shm": scratch, "/tmp": scratch,
	}} {
		for name, target := range links {
			// The name is taken if a tree holds that link already, or if a tree lies below /tmp.
			_ = cmp.Or(os.MkdirAll(path.Dir(name), 0o755), os.Symlink(target, name))
		}
	}
	err := os.WriteFile(scriptFile, []byte(p.Script.Text), 0o444)
	for _, dir := range p.View.Covered {
		if _, out := os.Stat(path.Dir(dir)); out == nil { // what we cannot reach, the script cannot
			err = cmp.Or(err, unix.Mount("covered", dir, "tmpfs", unix.MS_RDONLY, "mode=755"))
		}
	}
	return cmp.Or(err, unix.MountSetattr(unix.AT_FDCWD, "/", 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}))
}
