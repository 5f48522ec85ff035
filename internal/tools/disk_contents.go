package tools

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/tool"
)

const largestShown = 10

// contentsView counts bytes on disk, as du does.
type contentsView struct {
	directoryRow
	// Complete is false if the figures are lower bounds.
	Complete    bool           `json:"complete"`
	Directories []directoryRow `json:"directories"`
	// Crowded are the directories with very many entries that Directories lacks.
	Crowded []directoryRow `json:"crowded,omitempty"`
	Files   []largeFileRow `json:"files"`
	// Skipped are the file systems mounted below it, which are not counted.
	Skipped []string `json:"skipped_mounts,omitempty"`
}

type directoryRow struct {
	Used    measure.Bytes `json:"used"`
	Entries int           `json:"entries" fleet:"varies"`
	Path    string        `json:"path"`
}

type largeFileRow struct {
	Used     measure.Bytes `json:"used"`
	Modified time.Time     `json:"modified"`
	Path     string        `json:"path"`
}

type deletedView struct {
	Count int           `json:"count"`
	Used  measure.Bytes `json:"used"`
	Files []deletedRow  `json:"files"`
}

type deletedRow struct {
	Used    measure.Bytes `json:"used"`
	PID     int           `json:"pid" fleet:"-"`
	Process string        `json:"process"`
	Unit    string        `json:"unit,omitempty"`
	Holders int           `json:"holders" fleet:"varies"`
	Path    string        `json:"path"`
}

func showContents(ctx context.Context, h host.Host, mounts []linux.Mount, dir host.Resolved) (*contentsView, error) {
	fill, err := collect.Fill(ctx, h, dir.Path, largestShown, time.Hour) // the call's deadline comes first
	row := func(u linux.Usage) directoryRow { return directoryRow{measure.Bytes(u.Used), u.Entries, u.Path} }
	fill.Used += dir.Used
	v := &contentsView{directoryRow: row(fill.Usage), Complete: !fill.CutShort && fill.Unreadable == 0}
	for _, d := range fill.Largest {
		v.Directories = append(v.Directories, row(d))
	}
	for _, d := range fill.Crowded {
		if d.Entries > max(fill.Entries/10, 50) && !slices.Contains(v.Directories, row(d)) {
			v.Crowded = append(v.Crowded, row(d))
		}
	}
	for _, f := range fill.Files {
		v.Files = append(v.Files, largeFileRow{measure.Bytes(f.Used), f.Modified, f.Path})
	}
	holder, _ := linux.MountOf(mounts, dir.Path)
	for _, m := range linux.Storage(slices.DeleteFunc(slices.Clone(mounts), func(m linux.Mount) bool {
		return m.Device == holder.Device || m.Path == dir.Path || !linux.Within(m.Path, dir.Path)
	})) {
		v.Skipped = append(v.Skipped, h.UnlessDenied(m.Path))
	}
	return v, err
}

// showDeleted looks at the file system of dir, or at all of them if there is none.
func showDeleted(ctx context.Context, h host.Host, descriptors []linux.Descriptor, mounts []linux.Mount, dir host.Resolved) (*deletedView, error) {
	files, err := collect.DeletedFiles(ctx, h, descriptors, mounts)
	if err != nil {
		return nil, err
	}
	// The device alone would miss files on btrfs and overlayfs, which number theirs apart.
	holder, _ := linux.MountOf(mounts, dir.Path)
	files = slices.DeleteFunc(files, func(f linux.DeletedFile) bool {
		named, _ := linux.MountOf(mounts, f.Path)
		return f.Used == 0 || dir.Path != "" && f.Device != holder.Device && named.Device != holder.Device
	})
	v := &deletedView{Count: len(files)}
	var pids []int
	for i, f := range files {
		if v.Used += measure.Bytes(f.Used); i < largestShown {
			pids = append(pids, f.Holders[0])
		}
	}
	processes, err := collect.Identify(ctx, h, pids...)
	for _, f := range files[:len(pids)] {
		row := deletedRow{Used: measure.Bytes(f.Used), PID: f.Holders[0], Holders: len(f.Holders), Path: f.Path}
		if p := processes[row.PID]; p != nil {
			row.Process, row.Unit = p.Name, p.Unit()
		}
		v.Files = append(v.Files, row)
	}
	return v, err
}

func (v *contentsView) lay(p tool.Printer) {
	holds := "holds"
	if !v.Complete {
		holds = "holds at least"
	}
	p.Section(tool.Plain, "contents", fmt.Sprintf("%s %s %s in %s", v.Path, holds, v.Used, measure.Count(v.Entries, "entry", "entries")), "")
	lineIf(p, "skipped", labelled("other file systems:", few(v.Skipped)))
	layTable(p, "directories", "the largest at any depth, so one can hold another", v.Directories)
	layTable(p, "crowded", "directories that take many inodes", v.Crowded)
	layTable(p, "files", "the largest", v.Files)
}

func (v *deletedView) lay(p tool.Printer) {
	if v.Count == 0 {
		p.Section(tool.Plain, "deleted", "no deleted file that takes space was seen open", "")
	}
	layTable(p, "deleted", fmt.Sprintf("%s in %s, freed when the holders close them", v.Used, measure.Count(v.Count, "open file", "open files")), v.Files)
}
