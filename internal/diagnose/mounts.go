package diagnose

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/status"
)

func mountRules() []Rule {
	return []Rule{
		{"mount.hung", "A network or FUSE mount does not answer statfs, or its server has gone.", each((*Facts).fileSystems, hungMount)},
		{"mount.missing", "/etc/fstab lists a file system that is not mounted, and is not `noauto`.", each((*Facts).fstab, missingMount)},
		{"mount.read_only", "A mount is read-only against /etc/fstab, was made so by the kernel, or refuses a unit's writes.", readOnlyMounts},
	}
}

func (f *Facts) fstab() []linux.Mount {
	data, _ := f.File("/etc/fstab")
	entries := linux.ParseFstab(data)
	for i, e := range entries {
		entries[i].Path = f.Alias(e.Path)
	}
	return entries
}

// mountPoint undoes systemd's escaping: srv-a\x2db.mount is /srv/a-b.
func mountPoint(unit string) string {
	name := strings.ReplaceAll(strings.TrimSuffix(unit, ".mount"), "-", "/")
	if plain, err := strconv.Unquote(`"` + name + `"`); err == nil {
		name = plain
	}
	return path.Clean("/" + name)
}

func missingMount(f *Facts, entry linux.Mount) *Finding {
	holder, ok := f.mountOf(entry.Path)
	if !ok || holder.Path == entry.Path || slices.Contains(entry.Options, "noauto") {
		return nil
	}
	// The mount table has the path that links lead to.
	if resolved, ok := f.Resolved(entry.Path); ok && resolved != entry.Path {
		if holder, _ = f.mountOf(resolved); holder.Path == resolved {
			return nil
		}
	}
	n := &Finding{Severity: Warning, Culprit: entry.Path, about: mountSubject(entry.Path), breaks: []subject{pathSubject(entry.Path)}}
	n.Title = fmt.Sprintf("%s is not mounted, though /etc/fstab lists it", entry.Path)
	n.noteEntry(entry).note("now", "what is written there lands on %s", holder.Path)
	n.Remedy = "mount " + entry.Path + ", which also says what is in the way"
	if strings.HasPrefix(entry.Source, "/dev/") && f.missing(entry.Source) {
		n.note("device", "%s does not exist", entry.Source)
	}
	for _, u := range f.idleUnits() {
		for _, name := range u.Requires {
			if strings.HasSuffix(name, ".mount") && mountPoint(name) == entry.Path {
				n.breaks = append(n.breaks, unitSubject(name))
			}
		}
	}
	return n.call("disk_usage")
}

func (n *Finding) noteEntry(m linux.Mount) *Finding {
	n.Evidence = append(n.Evidence, Evidence{"entry", strings.Join([]string{m.Source, m.Path, m.Type, strings.Join(m.Options, ",")}, " "), "/etc/fstab"})
	return n
}

func readOnlyMounts(f *Facts) (found []Finding) {
	mounts, _ := f.Mounts()
	var refusing []subject
	for _, t := range f.troubles() {
		if _, ok := t.said(errReadOnly); ok {
			refusing = append(refusing, f.suspects(t)...)
		}
	}
	fstab := f.fstab()
	for i, m := range mounts {
		if !m.ReadOnly() || slices.ContainsFunc(mounts[i+1:], func(over linux.Mount) bool { return over.Path == m.Path }) {
			continue
		}
		n := &Finding{Severity: Warning, Culprit: m.Path, about: mountSubject(m.Path), Title: m.Path + " is mounted read-only"}
		n.note("mount", "%s from %s: %s", m.Type, m.Source, some(m.Options, 4))
		n.Remedy = "if the kernel logged no errors for it, mount -o remount,rw " + m.Path + "; otherwise check the device first"
		entry := slices.IndexFunc(fstab, func(e linux.Mount) bool { return e.Path == m.Path })
		switch {
		case !m.Halted() && entry >= 0 && !fstab[entry].ReadOnly() && len(linux.Storage([]linux.Mount{{Path: m.Path, Type: m.Type}})) > 0 && m.Path != "/sysroot":
			n.Title += ", though /etc/fstab has it writable"
			n.noteEntry(fstab[entry])
		case m.Halted(), m.Options[0] == "rw" && slices.Contains([]string{"ext2", "ext3", "ext4", "xfs", "btrfs"}, m.Type):
			n.Title += ": the kernel likely stopped writes after an error"
			n.Severity = Critical
		case slices.Contains(refusing, n.about):
			n.Severity, n.role = Info, onlyCause
		default:
			continue
		}
		found = append(found, *n.call("log_search", "kernel", "true", "level", "warning"))
	}
	return found
}

func hungMount(f *Facts, fs linux.FileSystem) *Finding {
	if fs.Err == nil || status.Of(fs.Err) != status.Timeout && errnoIn(fs.Err.Error()) != errIO {
		return nil
	}
	n := &Finding{
		Severity: Critical, Title: fmt.Sprintf("the mount %s does not answer", fs.Path), Culprit: fs.Path, about: mountSubject(fs.Path),
		Remedy: "bring back its server, " + fs.Source + "; umount -l detaches it meanwhile",
	}
	n.note("mount", "%s from %s; statfs: %v", fs.Type, fs.Source, fs.Err)
	var waiting []string
	for _, p := range f.processes() {
		if p.State == linux.Blocked && !p.Kernel && p.Name != "stat" && len(waiting) < 50 { // stat is our own probe
			p = f.process(p.PID)
			waiting = append(waiting, who(p))
			f.halts(n, p)
		}
	}
	if len(waiting) > 0 {
		n.Effects = append(n.Effects, "likely waiting on it, in state D: "+some(waiting, 4))
	}
	return n.call("disk_usage")
}
