package linux

import (
	"cmp"
	"strings"
)

const (
	systemdMark, dockerMark, podmanMark = "/run/systemd/container", "/.dockerenv", "/run/.containerenv"
	firstProcess, secondProcess         = "/proc/1/stat", "/proc/2/stat"
)

// ContainerSigns are the files by which a host shows that it is itself a container.
func ContainerSigns() []string {
	return []string{systemdMark, dockerMark, podmanMark, firstProcess, secondProcess}
}

// InContainer names the runtime from those ContainerSigns that could be read, or gives "". Booted is true of
// a container with its own systemd, which is a host in its own right.
//
// A runtime's mark is not enough, since machines are built from container images too: the host must also
// lack kernel threads, as any PID namespace does, or have a layered root.
func InContainer(signs map[string][]byte, layeredRoot bool) (runtime string, booted bool) {
	if name, ok := signs[systemdMark]; ok {
		return strings.TrimSpace(string(name)), true
	}
	if _, ok := signs[podmanMark]; ok {
		runtime = "podman"
	} else if _, ok := signs[dockerMark]; ok {
		runtime = "docker"
	}
	_, seesAll := signs[firstProcess]
	switch second, _ := ParseProcessStat(signs[secondProcess]); {
	case seesAll && !second.Kernel:
		return cmp.Or(runtime, "unknown runtime"), false // Kubernetes leaves no mark
	case layeredRoot:
		return runtime, false
	}
	return "", false
}
