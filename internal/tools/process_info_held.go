package tools

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/status"
)

const heldShown = 15

// heldView is what a process holds. The counts are of all; each list is cut to its most telling.
type heldView struct {
	Descriptors  []stateCount `json:"descriptors"`
	Files        []heldFile   `json:"files,omitempty"`
	SocketStates []stateCount `json:"socket_states,omitempty"`
	Sockets      []socketRow  `json:"sockets,omitempty"`
	LockCount    int          `json:"lock_count,omitempty"`
	Locks        []heldLock   `json:"locks,omitempty"`
	// DeletedMaps are files, such as upgraded libraries, whose old content it still uses.
	DeletedMaps []string `json:"deleted_maps,omitempty"`
}

// heldFile is open Count times, first as FD.
type heldFile struct {
	FD    int    `json:"fd"`
	Count int    `json:"count"`
	Path  string `json:"path"`
}

type heldLock struct {
	State   string `json:"state"`
	Kind    string `json:"kind"`
	Holder  int    `json:"held_by,omitempty"`
	Waiters []int  `json:"awaited_by,omitempty"`
	Path    string `json:"path"`
}

func showHeld(ctx context.Context, h host.Host, f processFacts) (v heldView, err error) {
	v.Descriptors, v.Files = countStates(f.descriptors, descriptorKind), heldFiles(f.descriptors)
	if hidden := f.file("maps").Err; status.Of(hidden) == status.Denied {
		h.Missed("its program, its wait channel, the files that it maps", hidden)
	}
	err = collect.Together(func() (err error) {
		v.SocketStates, v.Sockets, err = heldSockets(ctx, h, f)
		return err
	}, func() (err error) {
		v.LockCount, v.Locks, err = heldLocks(ctx, h, f)
		return err
	}, func() (err error) {
		v.DeletedMaps, err = deletedMaps(ctx, h, f)
		return err
	})
	return v, err
}

func descriptorKind(d linux.Descriptor) string {
	switch kind, _, _ := strings.Cut(d.Target, ":"); {
	case strings.HasPrefix(d.Target, "/") || strings.HasPrefix(d.Target, host.Hidden):
		return "file"
	case kind == "socket" || kind == "pipe":
		return kind
	}
	return "other"
}

// heldFiles puts deleted files first, then those open most often, which is how a leak shows.
func heldFiles(descriptors []linux.Descriptor) (files []heldFile) {
	index := map[string]int{}
	for _, d := range descriptors {
		if i, seen := index[d.Target]; seen {
			files[i].Count++
		} else if descriptorKind(d) == "file" {
			index[d.Target], files = len(files), append(files, heldFile{d.FD, 1, d.Target})
		}
	}
	rank := func(f heldFile) int {
		if _, deleted := linux.Deleted(f.Path); deleted {
			return len(descriptors) + f.Count
		}
		return f.Count
	}
	slices.SortStableFunc(files, func(a, b heldFile) int { return rank(b) - rank(a) })
	return files[:min(len(files), heldShown)]
}

func heldSockets(ctx context.Context, h host.Host, f processFacts) ([]stateCount, []socketRow, error) {
	held := map[int64]bool{}
	for _, d := range f.descriptors {
		held[d.Socket()] = true
	}
	if delete(held, 0); len(held) == 0 {
		return nil, nil, nil
	}
	networks, err := collect.SocketQuery{Protocols: []string{"tcp", "udp", "unix"}}.Of(ctx, h, f.PID)
	sockets := slices.DeleteFunc(onPort(networks, 0), func(s placedSocket) bool {
		return !held[s.Inode] || s.Protocol == "unix" && s.State != linux.Listen
	})
	slices.SortFunc(sockets, compareSockets)
	var rows []socketRow
	for _, s := range sockets[:min(len(sockets), heldShown)] {
		rows = append(rows, bareSocketRow(h, s.Socket))
	}
	return countStates(sockets, func(s placedSocket) string { return s.State }), rows, err
}

func heldLocks(ctx context.Context, h host.Host, f processFacts) (count int, rows []heldLock, err error) {
	if unread := f.files["/proc/locks"].Err; status.Of(unread) != status.NotFound {
		h.Missed("its locks", unread)
	}
	all := linux.ParseLocks(f.files["/proc/locks"].Data)
	holders, waiters := map[int]int{}, map[int][]int{}
	for _, l := range all {
		if !l.Waiting {
			holders[l.ID] = l.PID
		} else if len(waiters[l.ID]) < heldShown {
			waiters[l.ID] = append(waiters[l.ID], l.PID)
		}
	}
	mine := slices.DeleteFunc(all, func(l linux.Lock) bool { return l.PID != f.PID })
	if len(mine) == 0 {
		return 0, nil, nil
	}
	// Those that someone waits for come first.
	slices.SortStableFunc(mine, func(a, b linux.Lock) int { return len(waiters[b.ID]) - len(waiters[a.ID]) })
	names, err := namesByInode(ctx, h, f.descriptors)
	for _, l := range mine[:min(len(mine), heldShown)] {
		row := heldLock{State: "holds", Kind: l.Kind + " " + l.Access, Waiters: waiters[l.ID], Path: cmp.Or(names[fileID{l.Device, l.Inode}], names[fileID{"", l.Inode}], "?")}
		if l.Waiting {
			row.State, row.Holder, row.Waiters = "waits", holders[l.ID], nil
		}
		rows = append(rows, row)
	}
	return len(mine), rows, err
}

// fileID without a device serves btrfs and overlayfs, where stat and /proc/locks give different ones.
type fileID struct {
	device string
	inode  uint64
}

// namesByInode names open files, since /proc/locks does not. Those on a mount that can hang stay nameless.
func namesByInode(ctx context.Context, h host.Host, descriptors []linux.Descriptor) (map[fileID]string, error) {
	mounts, err := collect.Mounts(ctx, h)
	if err != nil {
		return nil, err
	}
	var paths, targets []string
	for _, d := range descriptors {
		if mount, found := linux.MountOf(mounts, d.Target); found && !mount.CanHang() {
			paths, targets = append(paths, d.Path()), append(targets, d.Target)
		}
	}
	infos, err := h.Stat(ctx, host.Follow, paths...)
	names := map[fileID]string{}
	for i, info := range infos {
		if info.Err != nil {
			continue
		}
		names[fileID{linux.DeviceNumber(info.Dev), info.Inode}] = targets[i]
		if anywhere := (fileID{"", info.Inode}); info.Mode.IsRegular() || names[anywhere] == "" {
			names[anywhere] = targets[i]
		}
	}
	return names, err
}

// deletedMaps takes the names from links, because maps escapes some characters.
func deletedMaps(ctx context.Context, h host.Host, f processFacts) (names []string, err error) {
	mappings := linux.ParseDeletedMaps(f.file("maps").Data)
	if len(mappings) == 0 {
		return nil, nil
	}
	var paths []string
	for _, m := range mappings[:min(len(mappings), 4*heldShown)] {
		paths = append(paths, linux.ProcPath(f.PID, "map_files/"+m.Link))
	}
	links, err := h.Links(ctx, paths...)
	for _, link := range links {
		if link.Err == nil {
			names = append(names, strings.TrimSuffix(link.Target, " (deleted)"))
		} else if status.Of(link.Err) != status.NotFound {
			h.Missed("names of the deleted files that it maps", link.Err)
		}
	}
	return names, err
}
