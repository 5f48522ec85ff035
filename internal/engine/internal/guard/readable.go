package guard

import (
	"path"
	"strings"

	"github.com/auscult/auscult/internal/host"
)

// readable is the closed table of files that collectors may parse into facts. An entry is a glob, or a
// directory when it ends in "/". Never add a file that holds secrets, or that changes when it is read.
func readable() []string {
	return []string{
		"/proc/stat", "/proc/uptime", "/proc/loadavg", "/proc/meminfo", "/proc/vmstat", "/proc/cpuinfo", "/proc/version",
		"/proc/diskstats", "/proc/partitions", "/proc/mdstat", "/proc/swaps", "/proc/locks", "/proc/cgroups", "/proc/modules",
		"/proc/pressure/", "/proc/net/", "/proc/sys/",

		"/proc/*/stat", "/proc/*/statm", "/proc/*/status", "/proc/*/comm", "/proc/*/cmdline", "/proc/*/cgroup", "/proc/*/io",
		"/proc/*/limits", "/proc/*/wchan", "/proc/*/maps", "/proc/*/smaps_rollup", "/proc/*/mountinfo", "/proc/*/oom_score",
		"/proc/*/oom_score_adj", "/proc/*/loginuid", "/proc/*/uid_map", "/proc/*/attr/current", "/proc/*/fdinfo/*",
		"/proc/*/net/*", "/proc/*/task/*/stat", "/proc/*/task/*/wchan", "/proc/*/task/*/schedstat",

		"/sys/fs/cgroup/", "/sys/block/", "/sys/class/block/", "/sys/dev/block/", "/sys/class/net/", "/sys/class/dmi/id/",
		"/sys/devices/system/", "/sys/bus/pci/devices/", "/sys/bus/usb/devices/", "/sys/hypervisor/type",
		"/sys/kernel/security/lsm", "/sys/fs/selinux/enforce", "/sys/module/apparmor/parameters/enabled",

		"/etc/os-release", "/usr/lib/os-release", "/etc/passwd", "/etc/group", "/etc/fstab", "/etc/hostname", "/etc/hosts",
		"/etc/resolv.conf", "/etc/nsswitch.conf", "/run/systemd/container", "/run/.containerenv", "/.dockerenv",
		"/run/docker.pid", "/run/user/*/libpod/tmp/pause.pid",

		"/run/systemd/resolve/resolv.conf", "/run/reboot-required.pkgs", "/lib/modules/*/modules.builtin", "/var/lib/dpkg/status", "/var/lib/dpkg/updates/*",
		"/lib/apk/db/installed", "/run/utmp", "/run/utmps/utmp", "/run/systemd/sessions/*", "/var/log/wtmp", "/var/log/wtmp.1",
		"/var/log/wtmp.db", "/var/lib/wtmpdb/wtmp.db",
		// These can hold a password typed as a name, so only names known to be safe may be shown.
		"/var/log/btmp", "/var/log/btmp.1",
	}
}

// inTable reports whether everything that a path or glob can yield is in the table.
func inTable(name string) bool {
	if name != path.Clean(name) {
		return false
	}
	for _, anyProcess := range []string{"/proc/*/", "/proc/self/"} {
		if rest, ok := strings.CutPrefix(name, anyProcess); ok {
			name = "/proc/1/" + rest
		}
	}
	for _, entry := range readable() {
		if entry == name || strings.HasSuffix(entry, "/") && strings.HasPrefix(name, entry) || host.IsGlob(entry) && host.MatchGlob(entry, name) {
			return true
		}
	}
	return false
}
