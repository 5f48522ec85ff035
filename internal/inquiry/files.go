package inquiry

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/diagnose"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/status"
)

func (q *inquiry) bindFiles() {
	f, h := q.facts, q.host
	f.Stat = ofPath(q, batch(q, "owners and modes", q.stat))
	f.Growth = ofPath(q, batch(q, "growth of files", q.growth))
	f.Tree = ofPath(q, single(q, "listings", q.tree))
	f.Text = ofPath(q, single(q, "configuration files", q.text))
	f.Resolved = ofPath(q, single(q, "where links lead", func(ctx context.Context, name string) (string, error) {
		file, err := h.Resolve(ctx, name)
		if status.Of(err) == status.NotFound {
			err = nil
		}
		return file.Path, err
	}))
	f.List = batch(q, "listings", func(ctx context.Context, globs []string) (map[string][]host.Info, error) {
		infos, err := h.Stat(ctx, host.NoFollow, globs...)
		lists := map[string][]host.Info{}
		for _, info := range infos {
			for _, glob := range globs {
				if info.Err == nil && host.MatchGlob(glob, info.Path) {
					lists[glob] = append(lists[glob], info)
				}
			}
		}
		for _, list := range lists {
			slices.SortFunc(list, byPath)
		}
		return withBlanks(lists, globs, err)
	})
	probe := single(q, "pid files, scripts and certificates", func(ctx context.Context, p host.Probe) (host.Probed, error) {
		probed, err := h.Probe(ctx, p)
		if status.Of(err) == status.NotFound || errors.Is(err, host.ErrNotRegular) {
			err = nil
		}
		return probed, err
	})
	f.Probe = func(p host.Probe) (host.Probed, bool) {
		if !q.mayAsk(p.Path) {
			return host.Probed{}, false
		}
		return probe(p)
	}
}

func byPath(a, b host.Info) int { return strings.Compare(a.Path, b.Path) }

// mayAsk reports whether a word from the host's text is one path, and the guard has the mount table to judge it by.
func (q *inquiry) mayAsk(name string) bool {
	_, ok := q.facts.Mounts()
	return ok && path.IsAbs(name) && name == path.Clean(name) && !host.IsGlob(name)
}

func ofPath[V any](q *inquiry, lookup diagnose.Lookup[string, V]) diagnose.Lookup[string, V] {
	return func(name string) (none V, _ bool) {
		if !q.mayAsk(name) {
			return none, false
		}
		return lookup(name)
	}
}

// stat leaves out the paths that are out of our reach, so that they never read as missing.
func (q *inquiry) stat(ctx context.Context, paths []string) (map[string]host.Info, error) {
	infos, err := q.host.Stat(ctx, host.Follow, paths...)
	known := keyed(paths, infos)
	for name, info := range known {
		if code := status.Of(info.Err); code == status.Denied || code == status.Timeout || code == status.Unavailable {
			q.host.Missed("owners and modes of some paths", info.Err)
			delete(known, name)
		}
	}
	return known, err
}

func (q *inquiry) growth(ctx context.Context, paths []string) (map[string]measure.Rate, error) {
	start := time.Now()
	before, err := q.stat(ctx, paths)
	if err != nil {
		return nil, err
	}
	select {
	case <-time.After(slowWindow):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	window := time.Since(start)
	after, err := q.stat(ctx, paths)
	rates := map[string]measure.Rate{}
	for name, info := range after {
		if first := before[name]; first.Inode == info.Inode {
			rates[name] = measure.Rate(float64(info.Size-first.Size) / window.Seconds())
		}
	}
	return withBlanks(rates, paths, err)
}

func (q *inquiry) tree(ctx context.Context, dir string) (files []host.Info, _ error) {
	const depth, most = 3, 20000
	walk := func(dir string) error {
		return q.host.Walk(ctx, dir, depth, func(info host.Info) error {
			if info.Err == nil && info.Mode.IsRegular() && len(files) < most {
				files = append(files, info)
			} else if errors.Is(info.Err, fs.ErrPermission) {
				q.host.Missed("part of "+dir, info.Err)
			}
			return nil
		})
	}
	// It is seldom a link, so resolving it first would mostly waste a round trip.
	err := walk(dir)
	if err != nil {
		var resolved host.Resolved
		if resolved, err = q.host.Resolve(ctx, dir); err == nil && resolved.Mode.IsDir() {
			files = nil
			err = walk(resolved.Path)
		} else if status.Of(err) == status.NotFound {
			err = nil
		}
	}
	slices.SortFunc(files, byPath)
	return files, err
}

// text only adds detail to a finding, so a file that cannot be read is no gap.
func (q *inquiry) text(ctx context.Context, name string) (lines []string, _ error) {
	const most = 3000
	file, err := q.host.Open(ctx, name)
	if err != nil {
		return nil, ctx.Err()
	}
	defer file.Close()
	excerpt, _ := file.Read(ctx, 1, most)
	for _, l := range excerpt.Lines {
		lines = append(lines, l.Text)
	}
	return lines, ctx.Err()
}
