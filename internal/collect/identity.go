package collect

import (
	"cmp"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
)

const (
	hostname, kernelRelease    = "/proc/sys/kernel/hostname", "/proc/sys/kernel/osrelease"
	osRelease, vendorOSRelease = "/etc/os-release", "/usr/lib/os-release"
)

// Identity is what a host is. Container names the runtime if the host is itself a container.
type Identity struct{ Hostname, OS, Kernel, Container string }

// IdentityFiles are those that IdentityIn needs, to be read with others.
func IdentityFiles() []string {
	return append(linux.ContainerSigns(), hostname, kernelRelease, osRelease, vendorOSRelease)
}

// IdentityIn reads IdentityFiles.
func IdentityIn(files Files, self host.Self) Identity {
	id := Identity{Hostname: files.Text(hostname), Kernel: files.Text(kernelRelease)}
	if id.OS = linux.ParseOSRelease(files[osRelease].Data); id.OS == "" {
		id.OS = cmp.Or(linux.ParseOSRelease(files[vendorOSRelease].Data), "Linux")
	}
	signs := map[string][]byte{}
	for _, path := range linux.ContainerSigns() {
		if files.Has(path) {
			signs[path] = files[path].Data
		}
	}
	runtime, _ := linux.InContainer(signs, false)
	id.Container = cmp.Or(self.Container, runtime)
	return id
}
