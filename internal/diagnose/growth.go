package diagnose

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
)

func looksLikeLog(name string) bool {
	return isLiveLog(name) || containsAny(name, "/log/", "/logs/", ".log.", ".log-") && !strings.Contains(name, "/journal/")
}

// writtenFiles lists the files that may be growing: logs, what processes hold open, and the largest on a
// file system that fills fast.
func (f *Facts) writtenFiles() []host.Info {
	return f.memos.written.get(f, func() []host.Info {
		const most = 1000
		files := slices.Clone(f.logFiles())
		var names []string
		descriptors, _ := f.Descriptors()
		for _, d := range descriptors {
			if _, deleted := linux.Deleted(d.Target); !deleted && (looksLikeLog(d.Target) || d.FD <= 2 && path.IsAbs(d.Target) && !linux.Within(d.Target, "/dev")) {
				names = append(names, d.Target)
			}
		}
		filling, _ := f.Filling()
		for _, fs := range f.fileSystems() {
			if rate := filling[fs.Path]; rate > 0 && fs.Available/int64(rate) < 600 && fs.Percent() >= 5 || f.lacksSpace(fs) {
				fill, _ := f.Fill(fs.Path)
				for _, file := range fill.Files {
					names = append(names, file.Path)
				}
			}
		}
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			if len(files) >= most || slices.ContainsFunc(files, func(file host.Info) bool { return file.Path == name }) {
				continue
			}
			if info, ok := f.Stat(name); ok && info.Err == nil && info.Mode.IsRegular() {
				files = append(files, info)
			}
		}
		slices.SortStableFunc(files, func(a, b host.Info) int { return cmp.Compare(b.Size, a.Size) })
		return files
	})
}

func (f *Facts) fileSystemOf(name string) linux.FileSystem {
	holder, _ := f.mountOf(name)
	for _, fs := range f.fileSystems() {
		if fs.Device == holder.Device {
			return fs
		}
	}
	return linux.FileSystem{}
}

func (f *Facts) justWritten(file host.Info) bool { return f.Now.Sub(file.Modified) < 3*time.Second }

// runaway watches a file only if it is large enough to have been growing fast, since watching takes time.
func runaway(f *Facts, file host.Info) *Finding {
	fs := f.fileSystemOf(file.Path)
	if !f.justWritten(file) || fs.Size == 0 || file.Size < min(1<<20, fs.Size/100) {
		return nil
	}
	rate, _ := f.Growth(file.Path)
	if rate <= 0 {
		return nil
	}
	left := time.Duration(min(fs.Available/int64(rate), 1e6)) * time.Second
	isLog := looksLikeLog(file.Path)
	floods := isLog && !strings.Contains(file.Path, "access") && float64(rate) >= f.Thresholds.LogKiBPerSecond*1024
	// Copying a large file is ordinary work, until it has taken much of the disk.
	if !floods && (!isLog || left > 6*time.Hour) && (left > time.Hour || file.Used < fs.Size/10) {
		return nil
	}
	n := &Finding{Severity: Warning, Culprit: file.Path, about: spaceSubject(fs.Path), breaks: []subject{pathSubject(file.Path)}}
	n.Title = fmt.Sprintf("%s grows by %s: %s will be full in %s", file.Path, rate, fs.Path, span(left))
	if left < 10*time.Minute {
		n.Severity = Critical
	}
	n.note("file", "%s now", size(file.Size)).noteSpace(fs)
	n.Remedy = "stop or quieten the writer; truncating the file frees the space, and deleting it does not while it is open"
	if p := f.holderOf(file.Path); p != nil {
		n.note("writer", "%s", who(p)).command(p).callProcess(p.PID)
	}
	if isLog && linux.Within(file.Path, logDir) {
		tail, _ := f.Tail(file.Path)
		n.quote(tail[max(len(tail)-2, 0):max(len(tail)-1, 0)]...).call("log_summary", "path", file.Path, "since", "1m")
	}
	return n.call("disk_usage", "path", fs.Path)
}

func brokenRotation(f *Facts) (found []Finding) {
	rotation := func(culprit, title, remedy string) *Finding {
		return &Finding{Severity: Warning, Culprit: culprit, Title: title, Remedy: remedy, about: subject("rotation " + culprit)}
	}
	const reopen = "make it reopen its log, with a reload or restart; rotation needs a postrotate script, or copytruncate"
	for _, file := range f.writtenFiles() {
		fs := f.fileSystemOf(file.Path)
		live := strings.TrimRight(file.Path, "0123456789.-")
		switch {
		case live != file.Path && isLiveLog(live) && f.Now.Sub(file.Modified) < time.Minute:
			// Some programs date their logs themselves, and then no newer file has the plain name.
			newer, _ := f.Stat(live)
			if p := f.holderOf(file.Path); p != nil && newer.Path != "" && newer.Err == nil && newer.Size == 0 && !file.Modified.Before(newer.Modified) && f.holderOf(live) == nil {
				n := rotation(file.Path, who(p)+" still writes to the rotated "+file.Path, reopen)
				n.because = []subject{spaceSubject(fs.Path)}
				found = append(found, *n.note("file", "%s, while %s is empty", size(file.Size), live).callProcess(p.PID))
			}
		case isLiveLog(file.Path) && fs.Size > 0 && (file.Used >= 1<<30 || file.Used >= max(fs.Size/4, 8<<20)):
			if copies, _ := f.List(file.Path + "*"); len(copies) == 1 {
				n := rotation(file.Path, fmt.Sprintf("%s has grown to %s, and is likely never rotated", file.Path, size(file.Size)), "add it to logrotate, or mend the entry that should cover it")
				if n.because = []subject{spaceSubject(fs.Path), unitSubject("logrotate.service")}; file.Used < fs.Size/20 {
					n.Severity = Info
				}
				found = append(found, *n.note("file", "%s of %s; no rotated copy beside it", measure.Share(file.Used, fs.Size), fs.Path).callList(f, file.Path))
			}
		}
	}
	deleted, _ := f.Deleted()
	for _, d := range deleted {
		if linux.Within(d.Path, logDir) && looksLikeLog(d.Path) && d.Size > 0 {
			p := f.process(d.Holders[0])
			n := rotation(d.Path, who(p)+" still holds the deleted log "+d.Path+", so what it logs is lost", reopen)
			if n.because = []subject{spaceSubject(f.fileSystemOf(d.Path).Path)}; d.Size < 1<<20 {
				n.Severity = Info
			}
			found = append(found, *n.note("file", "%s", size(d.Size)).callProcess(p.PID))
		}
	}
	rules, _ := f.List("/etc/logrotate.d/*")
	for _, file := range rules {
		if file.Mode.IsRegular() && (file.UID != 0 || file.Mode&0o022 != 0) {
			n := rotation(file.Path, "logrotate ignores "+file.Path+": others than root may write to it", "chown root and chmod 644 "+file.Path)
			found = append(found, *n.note("file", "%s", f.describe(file)).callList(f, file.Path))
		}
	}
	return found
}
