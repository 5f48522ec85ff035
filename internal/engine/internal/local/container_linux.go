package local

import (
	"golang.org/x/sys/unix"

	"github.com/auscult/auscult/internal/linux"
)

// container names the runtime, if we were started in a container that is not a host of its own.
func container() string {
	signs := map[string][]byte{}
	for _, path := range linux.ContainerSigns() {
		if f, err := read(path); err == nil {
			signs[path] = f.Data
		}
	}
	var root unix.Statfs_t
	layered := unix.Statfs("/", &root) == nil && root.Type == unix.OVERLAYFS_SUPER_MAGIC
	if runtime, booted := linux.InContainer(signs, layered); !booted {
		return runtime
	}
	return ""
}
