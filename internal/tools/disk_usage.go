package tools

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

var diskUsage = tool.Define(tool.Spec{
	Name:      "disk_usage",
	Summary:   "Show space and inodes of file systems, fullest first, or what fills a directory.",
	Risk:      tool.State,
	Rows:      40,
	FleetRows: 500,
	Examples:  []string{"", "--path /var  # what fills it", "--section deleted  # space that du cannot find", "--section devices", "--section io"},
}, showDisks)

type diskQuery struct {
	Path    tool.Path `json:"path" help:"Directory whose largest contents to find, on its one file system."`
	Section string    `json:"section" enum:"deleted,devices,io" help:"Adds deleted files still open, devices (with LVM and RAID) or sampled I/O rates."`
	tool.Top
}

type diskView struct {
	tool.Table[fileSystemRow]
	Contents *contentsView `json:"contents,omitempty"`
	Deleted  *deletedView  `json:"deleted,omitempty"`
	Devices  *devicesView  `json:"devices,omitempty"`
	IO       *ioView       `json:"io,omitempty"`
}

// fileSystemRow has no figures for a mount that could not be measured, and none for inodes where they are not fixed.
type fileSystemRow struct {
	Mount      string           `json:"mount" fleet:"key"`
	Type       string           `json:"type"`
	Size       *measure.Bytes   `json:"size"`
	Used       *measure.Bytes   `json:"used"`
	Available  *measure.Bytes   `json:"available"`
	Full       *measure.Percent `json:"full"`
	InodesFull *measure.Percent `json:"inodes_full"`
	Inodes     uint64           `json:"inodes,omitempty" text:"-"`
	InodesUsed uint64           `json:"inodes_used,omitempty" text:"-"`
	Source     string           `json:"source"`
	Note       string           `json:"note,omitempty"`
}

func showDisks(ctx context.Context, h host.Host, q diskQuery) (v diskView, err error) {
	var (
		mounts []linux.Mount
		dir    host.Resolved
	)
	err = collect.Together(func() (err error) {
		mounts, err = collect.Mounts(ctx, h)
		return err
	}, func() (err error) {
		if q.Path == "" {
			return nil
		}
		if dir, err = h.Resolve(ctx, string(q.Path)); err == nil && !dir.Mode.IsDir() {
			return errors.New(dir.Path + " is a " + host.Kind(dir.Mode) + "; give a directory")
		}
		return err
	})
	if err != nil {
		return v, err
	}
	jobs := []func() error{func() (err error) { v.Table, err = fileSystemRows(ctx, h, mounts, dir, q.Top); return err }}
	if q.Path != "" || q.Section == "deleted" {
		jobs = append(jobs, func() error {
			held, err := collect.FindDescriptors(ctx, h, "deleted files that other users' processes hold open", host.DescriptorSearch{Deleted: true})
			if err == nil {
				v.Deleted, err = showDeleted(ctx, h, held, mounts, dir)
			}
			return err
		})
	}
	switch q.Section {
	case "devices":
		jobs = append(jobs, func() (err error) { v.Devices, err = showDevices(ctx, h, mounts); return err })
	case "io":
		// Alone, or it would measure our own walk.
		if v.IO, err = showIO(ctx, h); err != nil {
			return v, err
		}
	}
	if q.Path != "" {
		jobs = append(jobs, func() (err error) { v.Contents, err = showContents(ctx, h, mounts, dir); return err })
	}
	err = collect.Together(jobs...)
	return v, err
}

// fileSystemRows measures the file system of dir, or all of them if there is none.
func fileSystemRows(ctx context.Context, h host.Host, mounts []linux.Mount, dir host.Resolved, top tool.Top) (tool.Table[fileSystemRow], error) {
	wanted := linux.Storage(mounts)
	if dir.Path != "" {
		holder, _ := linux.MountOf(mounts, dir.Path)
		wanted = []linux.Mount{holder}
	}
	systems, err := collect.FileSystems(ctx, h, wanted)
	for i := range systems {
		systems[i].Path = h.UnlessDenied(systems[i].Path)
	}
	slices.SortStableFunc(systems, func(a, b linux.FileSystem) int {
		return cmp.Or(cmp.Compare(urgency(b), urgency(a)), strings.Compare(a.Path, b.Path))
	})
	return tool.MapRows(tool.First(systems, top), newFileSystemRow), err
}

// urgency ranks a mount that does not answer above the fullest, and counts inodes as much as bytes.
func urgency(f linux.FileSystem) float64 {
	if status.Of(f.Err) == status.Timeout {
		return math.Inf(1)
	}
	return math.Ceil(max(f.Percent(), f.InodePercent()))
}

func newFileSystemRow(f linux.FileSystem) fileSystemRow {
	row := fileSystemRow{Mount: f.Path, Type: f.Type, Source: f.Source}
	if status.Of(f.Err) == status.Timeout {
		row.Note = "does not answer"
	}
	if f.Err != nil {
		return row
	}
	// Rounded up, as by df: nearly full must not read as having room.
	row.Size, row.Used, row.Available = new(measure.Bytes(f.Size)), new(measure.Bytes(f.Used)), new(measure.Bytes(f.Available))
	row.Full = new(measure.Percent(math.Ceil(f.Percent())))
	if f.Inodes > 0 {
		row.Inodes, row.InodesUsed, row.InodesFull = f.Inodes, f.UsedInodes, new(measure.Percent(math.Ceil(f.InodePercent())))
	}
	switch {
	case f.ReadOnly():
		row.Note = "read-only"
	case f.Available == 0:
		row.Note = "no space left"
	case f.Inodes > 0 && f.UsedInodes == f.Inodes:
		row.Note = "no inodes left"
	}
	return row
}

// Lay implements tool.Layout.
func (v *diskView) Lay(p tool.Printer) {
	p.Headline(measure.Count(v.Total, "file system", "file systems"))
	p.Fields(&v.Rows)
	if v.Contents != nil {
		v.Contents.lay(p)
	}
	if v.Deleted != nil && (v.Contents == nil || v.Deleted.Count > 0) {
		v.Deleted.lay(p)
	}
	switch {
	case v.Devices != nil:
		v.Devices.lay(p)
	case v.IO != nil:
		v.IO.lay(p)
	case v.Deleted == nil:
		p.Line("more", "path shows what fills a directory; the sections are deleted, devices and io")
	}
}
