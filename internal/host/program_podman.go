package host

import (
	"strconv"
	"time"
)

// Podman has no daemon to ask: connecting to its socket would start one.

// PodmanList lists every container, for linux.ParseContainerList.
func (r Runtime) PodmanList(self Self) Command {
	return r.asOwner(self, "podman", "ps", "--all", "--format=json")
}

// PodmanInspect describes containers, for linux.ParseContainers.
func (r Runtime) PodmanInspect(self Self, names ...ContainerName) Command {
	args := []string{"podman", "container", "inspect", "--"}
	for _, name := range names {
		args = append(args, string(name))
	}
	return r.asOwner(self, args...)
}

// PodmanLog prints a container's log, for linux.ParseContainerLog. Podman gives what was written to standard
// error on its own, so a constant script joins the two. Podman 5's warning about cgroup v1 would read as a failure.
func (r Runtime) PodmanLog(self Self, name ContainerName, q LogQuery) Command {
	args := []string{"sh", "-c", `PODMAN_IGNORE_CGROUPSV1_WARNING=1 exec "$@" 2>&1`, "sh", "podman", "logs", "--timestamps"}
	if !q.Since.IsZero() {
		args = append(args, "--since="+q.Since.UTC().Format(time.RFC3339Nano))
	}
	if !q.Until.IsZero() {
		args = append(args, "--until="+q.Until.UTC().Format(time.RFC3339Nano))
	}
	if q.Tail > 0 {
		args = append(args, "--tail="+strconv.Itoa(q.Tail))
	}
	return r.asOwner(self, append(args, "--", string(name))...)
}

func (r Runtime) asOwner(self Self, argv ...string) Command {
	if r.Owner == nil {
		return command(Unscreened, argv[0], argv[1:]...)
	}
	if r.Owner.Home != "" {
		argv = append([]string{"HOME=" + r.Owner.Home}, argv...)
	}
	return UserManager(*r.Owner, self).run(Unscreened, argv...)
}
