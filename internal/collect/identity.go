package collect

import (
	"cmp"

	"github.com/auscult/auscult/internal/linux"
)

const (
	hostname, kernelRelease    = "/proc/sys/kernel/hostname", "/proc/sys/kernel/osrelease"
	osRelease, vendorOSRelease = "/etc/os-release", "/usr/lib/os-release"
	systemdMark, dockerMark    = "/run/systemd/container", "/.dockerenv"
	podmanMark                 = "/run/.containerenv"
	firstProcess, kthreadd     = "/proc/1/stat", "/proc/2/stat"
)

// Identity is what a host is. Container names the runtime if the host is itself a container.
type Identity struct{ Hostname, OS, Kernel, Container string }

// IdentityFiles are those that IdentityIn needs, to be read with others.
func IdentityFiles() []string {
	return []string{hostname, kernelRelease, osRelease, vendorOSRelease, systemdMark, dockerMark, podmanMark, firstProcess, kthreadd}
}

// IdentityIn reads IdentityFiles.
func IdentityIn(files Files) Identity {
	id := Identity{Hostname: files.Text(hostname), Kernel: files.Text(kernelRelease)}
	if id.OS = linux.ParseOSRelease(files[osRelease].Data); id.OS == "" {
		id.OS = cmp.Or(linux.ParseOSRelease(files[vendorOSRelease].Data), "Linux")
	}
	second, _ := linux.ParseProcessStat(files[kthreadd].Data)
	switch {
	case files.Has(systemdMark):
		id.Container = files.Text(systemdMark)
	case files.Has(podmanMark):
		id.Container = "podman"
	case files.Has(dockerMark):
		id.Container = "docker"
	case files.Has(firstProcess) && !second.Kernel:
		// Kubernetes leaves no mark, but only the machine's own PID namespace shows kernel threads.
		id.Container = "unknown runtime"
	}
	return id
}
