package diagnose

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
)

// SoftwareFacts are the facts of what is installed and how it is set up.
type SoftwareFacts struct {
	Configuration Fact[host.Configuration]
	Clock         Fact[linux.Clock]
	PackageDamage Fact[linux.PackageDamage]
	// PackageRuns is what the package managers did since a time.
	PackageRuns Lookup[time.Time, []linux.Event]
	// DeletedCode is the deleted programs and libraries that a process has loaded.
	DeletedCode Lookup[int, []string]
	Containers  Fact[[]Container]
	// ContainerLog is a container's last lines, by its id.
	ContainerLog Lookup[string, []Line]
	// LastBoot is the last lines of the boot before this one: all, or those that match a FIELD=value.
	LastBoot Lookup[string, []Line]
}

func softwareRules() []Rule {
	return []Rule{
		{"package.interrupted", "A run of dpkg or apk was left unfinished, or rpm holds two versions of a package, and no package manager is running.", interruptedUpgrade},
		{"software.stale_code", "A process still runs a library or a program that has been replaced on disk. It is info for the system's own plumbing.", staleCode},
		{"software.reboot_due", "An upgrade has asked for a reboot, or a kernel was installed since this one booted.", rebootDue},
		{"boot.unexpected", "The host booted within the last day, and the journal of the boot before ends without a shutdown.", unexpectedBoot},
	}
}

func interruptedUpgrade(f *Facts) []Finding {
	damage, _ := f.PackageDamage()
	if !damage.Interrupted && len(damage.Packages) == 0 {
		return nil
	}
	if _, known := f.Activity(); !known || slices.ContainsFunc(f.processes(), func(p *linux.Process) bool {
		return p.State != linux.Zombie && p.State != linux.Stopped && slices.Contains([]string{"dpkg", "apt", "apt-get", "aptitude", "rpm", "dnf", "dnf5", "yum", "zypper", "apk"}, p.Name)
	}) {
		return nil
	}
	n := &Finding{Severity: Warning, Culprit: "dpkg", about: "packages", Title: "an upgrade was interrupted: dpkg has changes pending"}
	n.Remedy = "dpkg --configure -a finishes it, and apt-get install -f mends what is left"
	var names []string
	for _, p := range damage.Packages {
		if names = append(names, p.Name); len(names) <= 4 {
			n.note("package", "%s %s is %s", p.Name, p.Version, p.State)
		}
		switch p.State {
		case "duplicate":
			n.Remedy = "dnf remove --duplicates finishes it"
		case "broken":
			n.Remedy = "apk fix finishes it"
		}
	}
	if names = slices.Compact(names); len(names) > 0 {
		n.Culprit, n.Title = names[0], "an upgrade was interrupted or failed, and left "+some(names, 4)+" unfinished"
		n.call("package_list", "match", names[0])
	}
	if damage.Interrupted {
		n.note("journal", "/var/lib/dpkg/updates is not empty, so apt refuses to work")
	}
	return []Finding{*n.call("timeline", "since", "24h")}
}

// residents picks the processes whose code is worth checking: each service's main one, and the oldest of each name.
// Reading the maps of all would cost more than the rest of a diagnosis.
func (f *Facts) residents() (pids []int) {
	const most = 120
	var units []linux.Unit
	var processes []*linux.Process
	if !f.settled(func() { units, processes = f.units(), f.processes() }) {
		return nil
	}
	named := map[string]int{}
	for _, u := range units {
		if p := f.running(u.MainPID); p != nil && u.Name == f.Focus.Unit {
			pids = slices.Insert(pids, 0, p.PID)
		} else if p != nil {
			pids = append(pids, p.PID)
		}
	}
	for _, p := range processes {
		if named[p.Name]++; named[p.Name] <= 2 && !p.Kernel && p.State != linux.Zombie && !slices.Contains(pids, p.PID) {
			pids = append(pids, p.PID)
		}
	}
	return pids[:min(len(pids), most)]
}

func staleCode(f *Facts) []Finding {
	n := &Finding{Severity: Info, about: "stale code"}
	var owners []string
	for _, pid := range f.residents() {
		files, _ := f.DeletedCode(pid)
		// Runtimes unpack native code to a temporary file, and delete it at once.
		files = slices.DeleteFunc(slices.Clone(files), func(name string) bool {
			return hasAnyPrefix(name, "/tmp/", "/var/tmp/", "/dev/", "/run/") || strings.Contains(name, "/#")
		})
		if len(files) == 0 {
			continue
		}
		p := f.process(pid)
		if slices.Contains(owners, owner(p)) || p.Cgroups.Container() != "" {
			continue
		}
		evidence := Evidence{Label: "loaded", Text: fmt.Sprintf("%s: %s (deleted)", who(p), some(files, 2)), Source: linux.ProcPath(pid, "maps")}
		plumbing := pid == 1 || strings.HasPrefix(p.Unit(), "user@") || hasAnyPrefix(p.Name, "systemd", "dbus", "agetty", "(sd-pam)", "login") ||
			serviceOf(p) == "" && p.Parent != 1
		if !plumbing && (n.Severity == Info || owner(p) == f.Focus.Unit) || len(owners) == 0 {
			owners, n.Evidence = slices.Insert(owners, 0, owner(p)), slices.Insert(n.Evidence, 0, evidence)
			n.Culprit, n.Title, n.Next = owner(p), fmt.Sprintf("%s still runs the old %s, which was replaced or deleted", who(p), path.Base(files[0])), nil
			n.callProcess(pid)
		} else {
			owners, n.Evidence = append(owners, owner(p)), append(n.Evidence, evidence)
		}
		if n.concerns = append(n.concerns, unitSubject(owner(p))); !plumbing {
			n.Severity = Warning
		}
	}
	if len(owners) == 0 {
		return nil
	}
	if n.Evidence = n.Evidence[:min(len(n.Evidence), 4)]; len(owners) > 1 {
		n.note("also", "%s", some(owners[1:], 8))
	}
	n.Remedy = "restart " + some(owners, 3) + " to load the new code; until then a fix in it is not in force"
	return []Finding{*n}
}

// booted is when the host started, which in a container is when its first process did.
func (f *Facts) booted() (time.Time, bool) {
	stat, _ := f.File("/proc/1/stat")
	first, seen := linux.ParseProcessStat(stat)
	v, known := f.Vitals()
	return f.Now.Add(min(time.Duration(first.StartTick)*linux.Tick-v.Uptime, 0)), seen && known
}

func rebootDue(f *Facts) []Finding {
	const flag = "/run/reboot-required"
	n := &Finding{Severity: Warning, Culprit: flag, about: "reboot", Title: "a reboot is required to finish an upgrade"}
	packages, _ := f.File(flag + ".pkgs")
	for _, name := range []string{flag, "/run/reboot-needed"} {
		if info, known := f.Stat(name); known && info.Err == nil {
			n.note("flag", "%s was written at %s", name, f.clock(info.Modified))
		}
	}
	if names := strings.Fields(string(packages)); len(n.Evidence) > 0 && len(names) > 0 {
		slices.Sort(names)
		n.note("packages", "%s", clip(some(slices.Compact(names), 6), 300))
	}
	release, _ := f.File("/proc/sys/kernel/osrelease")
	running := strings.TrimSpace(string(release))
	kernels, _ := f.List("/boot/vmlinuz-*")
	// A package keeps the time at which its kernel was built, so the later build is the later kernel.
	own := slices.IndexFunc(kernels, func(k host.Info) bool { return k.Path == "/boot/vmlinuz-"+running })
	for _, k := range slices.Backward(kernels) {
		version := strings.TrimPrefix(k.Path, "/boot/vmlinuz-")
		if own < 0 || !k.Modified.After(kernels[own].Modified) || strings.Contains(version, "rescue") {
			continue
		}
		modules, known := f.Stat("/lib/modules/" + version)
		if boot, ok := f.booted(); ok && known && modules.Err == nil && modules.Modified.After(boot) {
			n.note("kernel", "%s runs, and %s was installed at %s", running, version, f.clock(modules.Modified))
			break
		}
	}
	if len(n.Evidence) == 0 {
		return nil
	}
	n.Remedy = "reboot at a time that suits; until then the old code runs"
	return []Finding{*n.call("timeline", "since", "7d")}
}

func unexpectedBoot(f *Facts) []Finding {
	boot, known := f.booted()
	if !known || f.Now.Sub(boot) > 24*time.Hour && !f.during(boot) {
		return nil
	}
	orderly := func(l Line) bool {
		text := strings.ToLower(l.Text)
		return containsAny(text, "shutting down.", "journal stopped", "system is rebooting", "system is powering") ||
			l.fromManager() && containsAny(text, "shutdown", "reboot.target", "poweroff.target", "stopped target basic", "stopped target sysinit")
	}
	if manager, _ := f.LastBoot("_PID=1"); len(manager) == 0 || slices.ContainsFunc(manager, orderly) {
		return nil
	}
	lines, _ := f.LastBoot("")
	if len(lines) == 0 || slices.ContainsFunc(last(lines, 3), orderly) {
		return nil
	}
	end := lines[len(lines)-1].Time
	n := &Finding{Severity: Warning, Culprit: "the previous boot", about: "boot", at: end}
	n.Title = fmt.Sprintf("the host rebooted unexpectedly at %s: the previous boot's log ends at %s without a shutdown", f.clock(boot), f.clock(end))
	grave := slices.DeleteFunc(slices.Clone(lines[:len(lines)-1]), func(l Line) bool {
		return !containsAny(strings.ToLower(l.Text), "panic", "oops", "bug:", "lockup", "watchdog", "out of memory", "hardware error", "thermal", "temperature", "i/o error")
	})
	if len(grave) == 0 {
		grave = lines[:len(lines)-1]
	}
	n.quote(last(grave, 2)...).quote(lines[len(lines)-1])
	n.Remedy = "a crash, a watchdog or a loss of power leaves this; see /var/crash, pstore, and the log of the hypervisor or the BMC"
	return []Finding{*n.call("log_search", "boot", "-1")}
}
