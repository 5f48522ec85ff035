package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
)

func storageRules() []Rule {
	return []Rule{
		{"disk.deleted_open", "Deleted files that are still open hold a quarter of a full file system, or 1 GiB or a quarter of any.", each((*Facts).fileSystems, deletedOpen)},
		{"disk.inodes", "A file system has used `inode_percent` of its inodes; the crowded directory is named.", each((*Facts).fileSystems, noInodes)},
		{"disk.runaway", "A log grows by `log_kib_per_second` or will fill its file system within six hours, or another large file will within one.", each((*Facts).writtenFiles, runaway)},
		{"disk.full", "A writable file system has reached `disk_percent`; what fills it is named.", each((*Facts).fileSystems, diskFull)},
		{"disk.was_full", "A unit ran out of space, and no file system is full now.", spaceRanOut},
		{"log.rotation", "A process writes to a rotated or deleted log, a large log has no rotated copy, or logrotate ignores a file for its mode.", brokenRotation},
	}
}

// fileSystems lists those that can fill up.
func (f *Facts) fileSystems() (all []linux.FileSystem) {
	mounts, _ := f.Mounts()
	for _, m := range linux.Storage(mounts) {
		if fs, ok := f.Space(m.Path); ok && (fs.Size > 0 || fs.Err != nil) {
			all = append(all, fs)
		}
	}
	return all
}

func (f *Facts) lacksSpace(fs linux.FileSystem) bool {
	return fs.Err == nil && !fs.ReadOnly() && fs.Percent() >= f.Thresholds.DiskPercent
}

func (f *Facts) lacksInodes(fs linux.FileSystem) bool {
	return fs.Err == nil && !fs.ReadOnly() && fs.Inodes > 0 && fs.InodePercent() >= f.Thresholds.InodePercent
}

// fullFor lists the file systems that a "no space" error may be about, likeliest first: that of its path,
// those of the unit's other paths, and then any that is quite full.
func (f *Facts) fullFor(t *Trouble, l Line) (all []subject) {
	short := slices.DeleteFunc(f.fileSystems(), func(fs linux.FileSystem) bool { return !f.lacksSpace(fs) && !f.lacksInodes(fs) })
	for _, name := range append(l.paths(t.workingDirectory()), t.paths()...) {
		holder, _ := f.mountOf(name)
		for _, fs := range short {
			if fs.Device == holder.Device {
				all = append(all, spaceSubject(fs.Path))
			}
		}
	}
	for _, fs := range short {
		if fs.Percent() >= 98 || fs.InodePercent() >= 98 {
			all = append(all, spaceSubject(fs.Path))
		}
	}
	return all
}

// spaceNamed is the file system of the first path that a unit's error, or else the unit, names.
func (f *Facts) spaceNamed(t *Trouble, l Line) linux.FileSystem {
	return f.fileSystemOf(cmp.Or(slices.Concat(l.paths(t.workingDirectory()), t.paths())...))
}

// shortage starts a finding about a file system.
func shortage(fs linux.FileSystem, percent float64) *Finding {
	n := &Finding{Severity: Warning, Culprit: fs.Path, about: spaceSubject(fs.Path)}
	if percent >= 99 {
		n.Severity = Critical
	}
	return n
}

func fullness(fs linux.FileSystem) string {
	if fs.Percent() >= 99 {
		return fs.Path + " is full"
	}
	return fmt.Sprintf("%s is %.0f%% full", fs.Path, fs.Percent())
}

func (n *Finding) noteSpace(fs linux.FileSystem) *Finding {
	return n.note("space", "%s of %s used, %s available (%s)", size(fs.Used), size(fs.Size), size(fs.Available), fs.Type)
}

func deletedOpen(f *Facts, fs linux.FileSystem) *Finding {
	const noticeable, large = 16 << 20, 1 << 30
	var files []linux.DeletedFile
	var held int64
	all, _ := f.Deleted()
	for _, d := range all {
		// On an overlay, a file's device is not the mount's.
		if m, _ := f.mountOf(d.Path); d.Device == fs.Device || m.Device == fs.Device {
			files, held = append(files, d), held+d.Used
		}
	}
	full := f.lacksSpace(fs)
	if len(files) == 0 || full && held < fs.Used/4 || !full && held < large && (held < fs.Size/4 || held < noticeable) {
		return nil
	}
	n := shortage(fs, fs.Percent()).noteSpace(fs)
	if n.Title = fullness(fs) + ": a deleted file is still open"; !full {
		n.Title = fmt.Sprintf("deleted files that are still open take %s of %s", size(held), fs.Path)
		if n.about = ""; held < fs.Size/4 {
			n.Severity = Info
		}
	}
	for _, d := range files[:min(len(files), 3)] {
		n.note("holder", "%s holds %s, %s", who(f.process(d.Holders[0])), d.Path, size(d.Used))
	}
	holder := f.process(files[0].Holders[0])
	n.Culprit, n.Remedy = owner(holder), "restarting "+owner(holder)+" frees the space"
	return n.command(holder).callProcess(holder.PID)
}

func diskFull(f *Facts, fs linux.FileSystem) *Finding {
	if !f.lacksSpace(fs) {
		return nil
	}
	n := shortage(fs, fs.Percent()).noteSpace(fs)
	n.Title, n.Remedy = fullness(fs), "remove or move what is not needed, or grow the file system"
	fill, walked := f.Fill(fs.Path)
	if culprit, ok := filler(fill); ok {
		n.Culprit = culprit.Path
		n.Title += fmt.Sprintf(": %s takes %s", culprit.Path, size(culprit.Used))
	}
	for _, d := range fill.Largest[:min(len(fill.Largest), 2)] {
		if d.Used >= fs.Used/20 {
			n.note("folder", "%s, %s in %s", d.Path, size(d.Used), measure.Count(d.Entries, "entry", "entries"))
		}
	}
	for _, file := range fill.Files[:min(len(fill.Files), 2)] {
		if file.Used < fs.Used/50 {
			continue
		}
		n.note("file", "%s, %s, last written %s", file.Path, size(file.Used), f.clock(file.Modified))
		if p := f.holderOf(file.Path); p != nil {
			n.note("writer", "%s has it open", who(p))
		}
	}
	if unseen := fs.Used - fill.Used; walked && !fill.CutShort && unseen > fs.Used/2 {
		n.note("unseen", "%s is in no file that could be seen: it may be deleted but open, below a mount point, in a snapshot or out of reach", size(unseen))
	}
	return n.call("disk_usage", "path", fs.Path)
}

// filler is the one file or the deepest directory that takes much of a file system.
func filler(fill linux.Fill) (best linux.Usage, found bool) {
	if len(fill.Files) > 0 && fill.Files[0].Used > fill.Used/3 {
		return fill.Files[0], true
	}
	for _, d := range fill.Largest {
		if d.Used > fill.Used/3 && (!found || linux.Within(d.Path, best.Path)) {
			best, found = d, true
		}
	}
	return best, found
}

// holderOf finds a process that has a file open.
func (f *Facts) holderOf(path string) *linux.Process {
	descriptors, _ := f.Descriptors()
	if i := slices.IndexFunc(descriptors, func(d linux.Descriptor) bool { return d.Target == path && d.PID != 1 }); i >= 0 {
		return f.process(descriptors[i].PID)
	}
	return nil
}

func noInodes(f *Facts, fs linux.FileSystem) *Finding {
	// XFS and ZFS make inodes from free space, so a full one has few left.
	if !f.lacksInodes(fs) || f.lacksSpace(fs) && fs.Percent() >= fs.InodePercent() {
		return nil
	}
	n := shortage(fs, fs.InodePercent())
	if n.Title = fs.Path + " has no inodes left"; fs.UsedInodes < fs.Inodes {
		n.Title = fmt.Sprintf("%s has used %.0f%% of its inodes", fs.Path, fs.InodePercent())
	}
	n.note("inodes", "%d of %d used, while %s of space is available", fs.UsedInodes, fs.Inodes, size(fs.Available))
	fill, _ := f.Fill(fs.Path)
	crowded := fill.Usage
	for _, d := range fill.Crowded {
		if d.Entries > fill.Entries/3 && linux.Within(d.Path, crowded.Path) {
			crowded = d
		}
	}
	if crowded.Entries > 0 {
		n.Culprit = crowded.Path
		n.Title += fmt.Sprintf(": %s holds %d entries", crowded.Path, crowded.Entries)
	}
	n.Remedy = "remove the small files that are not needed, and mend what leaves them behind"
	return n.call("disk_usage", "path", fs.Path)
}

// spaceRanOut names a cause that has gone: the space has been freed since, or a quota is at work.
func spaceRanOut(f *Facts) (found []Finding) {
	for _, t := range f.troubles() {
		l, ok := t.said(errNoSpace)
		if !ok || t.Plight == complaining && !f.past() || len(f.fullFor(t, l)) > 0 {
			continue
		}
		fs := f.spaceNamed(t, l)
		n := &Finding{Severity: Info, Culprit: cmp.Or(fs.Path, "a file system"), about: spaceSubject(fs.Path), role: onlyCause, at: l.Time}
		n.Title = fmt.Sprintf("%s likely ran out of space at %s, and is not full now", n.Culprit, f.clock(l.Time))
		n.Remedy = "restart what failed; find what took the space for a while, or whether a quota applies"
		if n.quote(l); fs.Size > 0 {
			n.noteSpace(fs)
		}
		found = append(found, *n.call("disk_usage", "path", fs.Path))
	}
	return found
}
