package collect

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
)

// Descriptors lists what some processes hold open, or all if none is named, by pid and number.
// The gap for those out of reach is worded as what, since callers want them for different ends.
func Descriptors(ctx context.Context, h host.Host, what string, pids ...int) ([]linux.Descriptor, error) {
	if len(pids) == 0 {
		return FindDescriptors(ctx, h, what, host.DescriptorSearch{})
	}
	links, err := h.Links(ctx, procPaths("fd/*", pids)...)
	if err != nil {
		return nil, err
	}
	var held host.Held
	for _, link := range links {
		held.Add(link)
	}
	return othersHold(ctx, h, what, held, pids)
}

// FindDescriptors is Descriptors for at least those that a search keeps.
func FindDescriptors(ctx context.Context, h host.Host, what string, search host.DescriptorSearch) ([]linux.Descriptor, error) {
	held, err := h.Descriptors(ctx, search)
	if err != nil {
		return nil, err
	}
	return othersHold(ctx, h, what, held, nil)
}

// othersHold drops our own descriptors, sorts the rest, and reports those that were out of reach.
func othersHold(ctx context.Context, h host.Host, what string, held host.Held, pids []int) ([]linux.Descriptor, error) {
	self, err := h.Self(ctx)
	if err != nil {
		return nil, err
	}
	descriptors := slices.DeleteFunc(held.Descriptors, func(d linux.Descriptor) bool { return d.PID == self.PID })
	slices.SortFunc(descriptors, func(a, b linux.Descriptor) int { return cmp.Or(a.PID-b.PID, a.FD-b.FD) })
	if outOfReach(self, pids, func(pid int) bool {
		_, found := slices.BinarySearchFunc(descriptors, pid, func(d linux.Descriptor, pid int) int { return d.PID - pid })
		return found
	}) {
		held.Hidden = cmp.Or(held.Hidden, fs.ErrPermission)
	}
	h.Missed(what, held.Hidden)
	return descriptors, nil
}

// outOfReach detects the directories that a glob passed over in silence: every process worth seeing holds something.
func outOfReach(self host.Self, pids []int, seen func(pid int) bool) bool {
	if len(pids) == 0 {
		pids = []int{1}
	}
	return self.UID != 0 && slices.ContainsFunc(pids, func(pid int) bool { return !seen(pid) })
}

// DeletedFiles measures the deleted files among descriptors, largest first. Those on a mount that can
// hang are passed over.
func DeletedFiles(ctx context.Context, h host.Host, descriptors []linux.Descriptor, mounts []linux.Mount) ([]linux.DeletedFile, error) {
	var paths []string
	held := map[string]linux.Descriptor{}
	for _, d := range descriptors {
		if d.Target == host.Hidden+" (deleted)" {
			h.Missed("some deleted files that are still open", errors.New("the operator's deny list covers them"))
		} else if name, ok := linux.Deleted(d.Target); ok {
			if mount, _ := linux.MountOf(mounts, name); !mount.CanHang() {
				d.Target = name
				paths, held[d.Path()] = append(paths, d.Path()), d
			}
		}
	}
	if len(paths) == 0 {
		return nil, nil
	}
	infos, err := h.Stat(ctx, host.Follow, paths...)
	var files []linux.DeletedFile
	index := map[[2]uint64]int{}
	for _, info := range infos {
		// A file that still has a name elsewhere, or is only named "x (deleted)", frees nothing when closed.
		if info.Err != nil || !info.Mode.IsRegular() || info.Links > 0 {
			continue
		}
		d, id := held[info.Path], [2]uint64{info.Dev, info.Inode}
		if _, seen := index[id]; !seen {
			index[id] = len(files)
			files = append(files, linux.DeletedFile{Path: d.Target, Device: linux.DeviceNumber(info.Dev), Size: info.Size, Used: info.Used})
		}
		files[index[id]].Holders = append(files[index[id]].Holders, d.PID)
	}
	for i := range files {
		slices.Sort(files[i].Holders)
		files[i].Holders = slices.Compact(files[i].Holders)
	}
	slices.SortFunc(files, func(a, b linux.DeletedFile) int {
		return cmp.Or(cmp.Compare(b.Used, a.Used), strings.Compare(a.Path, b.Path))
	})
	return files, err
}

// DescriptorCounts counts what some processes, or all, hold open, without the cost of reading each link.
// A process that is out of reach, or holds nothing, has no entry.
func DescriptorCounts(ctx context.Context, h host.Host, pids ...int) (map[int]int, error) {
	self, err := h.Self(ctx)
	if err != nil {
		return nil, err
	}
	names, err := h.Glob(ctx, procPaths("fd/*", pids)...)
	counts := map[int]int{}
	for _, name := range names {
		if pid, _ := linux.SplitProcPath(name.Path); name.Err == nil {
			counts[pid]++
		}
	}
	if err == nil && outOfReach(self, pids, func(pid int) bool { return counts[pid] > 0 }) {
		h.Missed("descriptors of other users' processes", fs.ErrPermission)
	}
	return counts, err
}
