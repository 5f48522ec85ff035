package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
)

// Fill finds what takes the space and inodes below a resolved directory, as du -x counts them, and keeps the
// top entries of each list. When its time is up it answers with what it has, and reports a gap.
func Fill(ctx context.Context, h host.Host, dir string, top int, within time.Duration) (linux.Fill, error) {
	if deadline, ok := ctx.Deadline(); ok {
		within = min(within, time.Until(deadline)*4/5)
	}
	walk, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	root := &tally{Usage: linux.Usage{Path: dir}}
	t := tree{root: root, last: root, dirs: map[string]*tally{dir: root}, linked: map[uint64]bool{}, top: top}
	var fill linux.Fill
	var refused host.Info
	err := h.Walk(walk, dir, 0, func(info host.Info) error {
		if info.Err == nil {
			t.add(info)
		} else if unseen(info.Err) {
			if fill.Unreadable++; refused.Path == "" || info.Path < refused.Path {
				refused = info
			}
		}
		return nil
	})
	if fill.CutShort = err != nil && walk.Err() != nil && ctx.Err() == nil; fill.CutShort {
		h.Missed("part of "+dir, errors.New("time ran out, so sizes are lower bounds; ask for a directory further down"))
	} else if err != nil {
		return fill, err
	}
	if fill.Unreadable > 0 {
		h.Missed(fmt.Sprintf("the contents of %s, such as %s", measure.Count(fill.Unreadable, "directory", "directories"), refused.Path), refused.Err)
	}
	t.sum()
	fill.Usage, fill.Files = root.Usage, leading(t.files, top, bytesOf)
	fill.Largest, fill.Crowded = t.heaviest(bytesOf), t.heaviest(entriesOf)
	return fill, nil
}

// tree keeps a tally for each directory and only the largest files, so memory does not grow with their number.
type tree struct {
	root, last *tally
	dirs       map[string]*tally
	order      []*tally // parents before their children
	linked     map[uint64]bool
	files      []linux.Usage
	floor      int64
	top        int
}

type tally struct {
	linux.Usage
	parent *tally
}

func (t *tree) add(info host.Info) {
	if info.Mode.IsDir() {
		own := t.dir(info.Path)
		own.Used, own.Entries = own.Used+info.Used, own.Entries+1
		return
	}
	if info.Links > 1 {
		if t.linked[info.Inode] {
			return
		}
		t.linked[info.Inode] = true
	}
	parent := t.dir(parentOf(info.Path))
	parent.Used, parent.Entries = parent.Used+info.Used, parent.Entries+1
	if info.Used > t.floor {
		t.files = append(t.files, linux.Usage{Path: info.Path, Used: info.Used, Entries: 1, Modified: info.Modified})
		if len(t.files) > 4*t.top && t.top > 0 {
			t.files = leading(t.files, t.top, bytesOf)
			t.floor = t.files[t.top-1].Used
		}
	}
}

func (t *tree) dir(path string) *tally {
	if t.last.Path == path {
		return t.last
	}
	d, seen := t.dirs[path]
	if !seen && len(path) <= len(t.root.Path) {
		return t.root
	} else if !seen {
		d = &tally{Usage: linux.Usage{Path: strings.Clone(path)}, parent: t.dir(parentOf(path))}
		t.dirs[d.Path], t.order = d, append(t.order, d)
	}
	t.last = d
	return d
}

func parentOf(path string) string {
	return path[:min(max(strings.LastIndexByte(path, '/'), 1), len(path))]
}

func (t *tree) sum() {
	for _, d := range slices.Backward(t.order) {
		d.parent.Used += d.Used
		d.parent.Entries += d.Entries
	}
}

// heaviest ranks directories at any depth. One that owes nine tenths of its weight to a single child
// says nothing that the child does not, and gives way to it.
func (t *tree) heaviest(weight func(linux.Usage) int64) []linux.Usage {
	covered := map[*tally]bool{}
	for _, d := range t.order {
		if weight(d.Usage) >= weight(d.parent.Usage)/10*9 && weight(d.Usage) > 0 {
			covered[d.parent] = true
		}
	}
	var dirs []linux.Usage
	for _, d := range t.order {
		if !covered[d] && weight(d.Usage) > 0 {
			dirs = append(dirs, d.Usage)
		}
	}
	return leading(dirs, t.top, weight)
}

func bytesOf(u linux.Usage) int64   { return u.Used }
func entriesOf(u linux.Usage) int64 { return int64(u.Entries) }

func leading(list []linux.Usage, n int, weight func(linux.Usage) int64) []linux.Usage {
	slices.SortFunc(list, func(a, b linux.Usage) int {
		if c := cmp.Compare(weight(b), weight(a)); c != 0 {
			return c
		}
		return strings.Compare(a.Path, b.Path)
	})
	return list[:min(n, len(list))]
}
