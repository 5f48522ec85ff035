package linux

import (
	"slices"
	"strings"
)

// Cgroups places a process in each hierarchy. Unified is cgroup v2; the others are v1.
type Cgroups struct{ Unified, Systemd, Memory, CPU, Tasks string }

// CgroupAt is one path, such as a unit's ControlGroup, in whichever hierarchies the host has.
func CgroupAt(path string) Cgroups { return Cgroups{path, path, path, path, path} }

// ParseCgroups reads /proc/PID/cgroup.
func ParseCgroups(data []byte) Cgroups {
	var c Cgroups
	for line := range strings.Lines(string(data)) {
		_, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ":")
		controllers, path, found := strings.Cut(rest, ":")
		if !found {
			continue
		}
		for controller := range strings.SplitSeq(controllers, ",") {
			switch controller {
			case "":
				c.Unified = path
			case "name=systemd":
				c.Systemd = path
			case "memory":
				c.Memory = path
			case "cpu":
				c.CPU = path
			case "pids":
				c.Tasks = path
			}
		}
	}
	return c
}

// Path is the place that says most about who manages the process.
func (c Cgroups) Path() string {
	for _, path := range []string{c.Systemd, c.Unified, c.Tasks, c.Memory, c.CPU} {
		if len(path) > 1 {
			return path
		}
	}
	return "/"
}

// Lineage is the deepest of the groups and then, level by level, those above, whose limits bind too. It leaves
// out the roots of cgroup v1, which are the whole machine. The root of v2 has limits inside a container.
func (c Cgroups) Lineage() []Cgroups {
	const deepest = 16
	var levels [deepest]Cgroups
	place := func(group string, from int, field func(*Cgroups) *string) {
		parts := strings.Split(strings.TrimSuffix(group, "/"), "/")
		for depth := from; depth < min(len(parts), deepest) && group != ""; depth++ {
			*field(&levels[deepest-1-depth]) = "/" + strings.Join(parts[1:depth+1], "/")
		}
	}
	place(c.Unified, 0, func(c *Cgroups) *string { return &c.Unified })
	place(c.Memory, 1, func(c *Cgroups) *string { return &c.Memory })
	place(c.CPU, 1, func(c *Cgroups) *string { return &c.CPU })
	place(c.Tasks, 1, func(c *Cgroups) *string { return &c.Tasks })
	return slices.DeleteFunc(levels[:], func(c Cgroups) bool { return c == Cgroups{} })
}

// Units names the system's unit that holds the process and, below user@UID.service, the user's own.
func (c Cgroups) Units() (system, user string) {
	for part := range strings.SplitSeq(c.Path(), "/") {
		switch dot := strings.LastIndexByte(part, '.'); part[dot+1:] {
		case "service", "scope", "socket", "mount", "swap":
			// systemd puts "_" before a name that could clash with a controller's files.
			if part = strings.TrimPrefix(part, "_"); system != "" {
				return system, part
			} else if system = part; !strings.HasPrefix(part, "user@") {
				return system, ""
			}
		}
	}
	return system, ""
}

// Container is the full id of the container that holds the process, or "". Docker, Podman, containerd
// and CRI-O all name its cgroup ID or RUNTIME-ID.scope.
func (c Cgroups) Container() string {
	for _, part := range slices.Backward(strings.Split(c.Path(), "/")) {
		part = strings.TrimSuffix(part, ".scope")
		id := part[strings.LastIndexAny(part, "-:")+1:]
		if IsContainerID(id) && !strings.Contains(part, "conmon") {
			return id
		}
	}
	return ""
}
