package collect

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/measure"
)

// packages gives one event for each run of a package manager.
func (c *chronicle) packages(ctx context.Context) (events []linux.Event) {
	var commands []linux.PackageRun
	for _, kind := range []struct {
		name  string
		parse func(string, *time.Location) linux.PackageLog
	}{
		{"apt/history.log", linux.ParseAptHistory}, {"dpkg.log", linux.ParseDpkgLog},
		{"dnf.rpm.log", linux.ParseRPMLog}, {"dnf5.log", linux.ParseRPMLog}, {"apk.log", linux.ParseApkLog},
	} {
		for _, file := range slices.Concat(c.logsNamed(kind.name).Logs...) {
			log := kind.parse(c.wholeText(ctx, file), c.self.Zone)
			commands = append(commands, log.Runs...)
			slices.SortStableFunc(commands, func(a, b linux.PackageRun) int { return a.Start.Compare(b.Start) })
			changes := slices.DeleteFunc(log.Changes, func(p linux.PackageChange) bool { return !c.window.Holds(p.Time) })
			for _, run := range runs(changes, func(a, b linux.PackageChange) bool {
				return b.Time.Sub(a.Time) < 2*time.Minute && runAt(commands, a.Time) == runAt(commands, b.Time)
			}) {
				events = append(events, linux.Event{Time: run[0].Time, Kind: linux.PackageEvent, Text: packageText(run, runAt(commands, run[0].Time)), Source: file})
			}
		}
	}
	return events
}

// wholeText reads a small log, whose lines need not be dated.
func (c *chronicle) wholeText(ctx context.Context, file string) string {
	const most = 8 << 20
	var text strings.Builder
	files := logs.Files{Logs: [][]string{{file}}, Directory: true, Open: c.h.Open, Missed: c.h.Missed}
	c.missed(ctx, file, files.Texts(ctx, logs.Window{}, func(_ logs.Meta, part []byte) {
		if text.Len() < most {
			text.Write(part)
		}
	}))
	if text.Len() >= most {
		c.h.Missed("part of "+file, fmt.Errorf("only %s of a package log are read", measure.Bytes(most)))
	}
	return text.String()
}

// runAt is the run under way at a moment, or none.
func runAt(commands []linux.PackageRun, at time.Time) linux.PackageRun {
	next, _ := slices.BinarySearchFunc(commands, at.Add(1), func(r linux.PackageRun, t time.Time) int { return r.Start.Compare(t) })
	if next == 0 || at.After(cmp.Or(commands[next-1].End, commands[next-1].Start.Add(time.Hour))) {
		return linux.PackageRun{}
	}
	return commands[next-1]
}

func packageText(changes []linux.PackageChange, run linux.PackageRun) string {
	const fewEnoughForVersions = 4
	var parts []string
	for _, action := range []string{"removed", "downgraded", "upgraded", "installed", "reinstalled"} {
		var names []string
		for _, p := range changes {
			switch {
			case p.Action != action:
			case len(changes) > fewEnoughForVersions:
				names = append(names, p.Name)
			case p.From != "" && p.To != "":
				names = append(names, p.Name+" "+p.From+" to "+p.To)
			default:
				names = append(names, p.Name+" "+p.From+p.To)
			}
		}
		if len(names) > 0 {
			parts = append(parts, action+" "+someOf(names))
		}
	}
	text := strings.Join(parts, "; ")
	if run.Command != "" {
		const longest = 60
		if len(run.Command) > longest {
			run.Command = run.Command[:max(0, strings.LastIndexByte(run.Command[:longest], ' '))] + " …"
		}
		text += " (" + strings.TrimPrefix(run.User+": "+run.Command, ": ") + ")"
	}
	return text
}

func someOf(names []string) string {
	const room = 120
	text := names[0]
	for i, name := range names[1:] {
		if len(text)+len(name) > room {
			return fmt.Sprintf("%s and %d more", text, len(names)-i-1)
		}
		text += ", " + name
	}
	return text
}

// etc gives the files under /etc whose last change lies in the window. Earlier changes leave no trace.
func (c *chronicle) etc(ctx context.Context) (events []linux.Event) {
	var changed, dirs []host.Info
	var closed []string
	var why error
	// A new or renamed file also changes its directory.
	explained := map[string]time.Time{}
	since := c.window.Since.Truncate(time.Second)
	err := c.h.Walk(ctx, "/etc", 0, func(info host.Info) error {
		switch {
		case unseen(info.Err):
			closed, why = append(closed, info.Path), info.Err
		case info.Err != nil || info.Modified.Before(since):
		default:
			if dir := path.Dir(info.Path); info.Modified.After(explained[dir]) {
				explained[dir] = info.Modified
			}
			if info.Modified.After(c.window.Until) || isBookkeeping(info.Path) {
				break
			}
			if info.Mode.IsDir() {
				dirs = append(dirs, info)
			} else if info.Mode.IsRegular() || info.Mode&fs.ModeSymlink != 0 {
				changed = append(changed, info)
			}
		}
		return nil
	})
	c.missed(ctx, "changes under /etc", err)
	if slices.Sort(closed); len(closed) > 0 {
		c.h.Missed(someOf(closed), why)
	}
	for _, dir := range dirs {
		if dir.Modified.Sub(explained[dir.Path]) > 2*time.Second {
			changed = append(changed, dir)
		}
	}
	slices.SortFunc(changed, func(a, b host.Info) int {
		return cmp.Or(a.Modified.Compare(b.Modified), strings.Compare(a.Path, b.Path))
	})
	for _, run := range runs(changed, func(a, b host.Info) bool { return b.Modified.Sub(a.Modified) <= 5*time.Second }) {
		const fewEnoughToList = 4
		size := len(run)
		if size <= fewEnoughToList {
			size = 1
		}
		for group := range slices.Chunk(run, size) {
			events = append(events, c.fileEvent(group))
		}
	}
	return events
}

// fileEvent names the newest files of a batch first, as an edit is more likely to follow an install than to precede it.
func (c *chronicle) fileEvent(batch []host.Info) linux.Event {
	var names, dirs []string
	for _, info := range slices.Backward(batch) {
		if info.Mode.IsDir() {
			dirs = append(dirs, "the entries of "+info.Path)
		} else {
			names = append(names, info.Path)
		}
	}
	names = append(names, dirs...)
	e := linux.Event{Time: batch[0].Modified, Kind: linux.FileEvent, Text: "changed " + someOf(names), Source: "modification time"}
	if len(batch) > 1 {
		e.Count, e.Last = len(batch), batch[len(batch)-1].Modified
	}
	if e.Time.Before(c.window.Since) {
		e.Time = c.window.Since
	}
	return e
}

// isBookkeeping knows the caches, locks and backups that change along with something else.
func isBookkeeping(file string) bool {
	switch strings.TrimPrefix(file, "/etc/") {
	case "ld.so.cache", "mtab", "adjtime", ".updated", ".pwd.lock", "passwd-", "group-", "shadow-", "gshadow-", "subuid-", "subgid-":
		return true
	}
	return strings.HasPrefix(file, "/etc/.git/")
}
