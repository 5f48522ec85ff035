package linux

import "strings"

// Within reports whether a clean path is dir or lies below it.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

// MountOf finds the mount that holds a path without links.
func MountOf(mounts []Mount, path string) (holder Mount, found bool) {
	for _, m := range mounts {
		if Within(path, m.Path) && len(m.Path) >= len(holder.Path) {
			holder, found = m, true
		}
	}
	return holder, found
}

// Storage keeps one mount of each file system that can fill up. It drops the kernel's own, images that are
// always full, automounts that a look would trigger, and mounts hidden below a later one.
func Storage(mounts []Mount) []Mount {
	top := make(map[string]int, len(mounts))
	for i, m := range mounts {
		top[m.Path] = i
	}
	var kept []Mount
	byDevice := map[string]int{}
	for i, m := range mounts {
		if top[m.Path] != i || !m.stores() {
			continue
		}
		if first, seen := byDevice[m.Device]; !seen {
			byDevice[m.Device] = len(kept)
			kept = append(kept, m)
		} else if k := kept[first]; len(m.Root) < len(k.Root) || len(m.Root) == len(k.Root) && len(m.Path) < len(k.Path) {
			kept[first] = m
		}
	}
	return kept
}

func (m Mount) stores() bool {
	switch m.Type {
	case "autofs", "binfmt_misc", "bpf", "cgroup", "cgroup2", "configfs", "debugfs", "devpts", "devtmpfs", "efivarfs",
		"fusectl", "hugetlbfs", "mqueue", "nfsd", "nsfs", "proc", "pstore", "ramfs", "rpc_pipefs", "securityfs",
		"selinuxfs", "sysfs", "tracefs", "squashfs", "iso9660", "erofs", "fuse.lxcfs", "fuse.snapfuse", "fuse.portal", "fuse.gvfsd-fuse":
		return false
	case "overlay":
		// A container's root repeats the figures of the file system that holds it.
		return !strings.HasSuffix(m.Path, "/merged") && !strings.HasSuffix(m.Path, "/rootfs") && !strings.Contains(m.Path, "/rootfs/overlayfs/")
	case "tmpfs":
		return !m.ReadOnly() && !Within(m.Path, "/sys") && !Within(m.Path, "/proc")
	}
	return true
}
