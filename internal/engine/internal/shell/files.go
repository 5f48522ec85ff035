package shell

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/status"
)

// pidGlob is how sh spells host.MatchGlob's rule for /proc.
const pidGlob = "/proc/[0-9]*"

// each runs an operation on paths, and converts its records in the order that host.Files promises.
func each[T any](ctx context.Context, h *Host, op string, args, paths []string, convert func(record) T) ([]T, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	isGlob := func(path string) bool { return op != "statfs" && host.IsGlob(path) }
	lastDir := ""
	for _, path := range paths {
		if !strings.HasPrefix(path, "/") {
			return nil, pathError(op, path, errors.New("not an absolute path"))
		}
		switch dir := path[:strings.LastIndexByte(path, '/')+1]; {
		case isGlob(path):
			args = append(args, splitGlob(path)...)
		case dir == lastDir:
			args = append(args, "n"+path[len(dir):])
		default:
			args, lastDir = append(args, "l"+path), dir
		}
	}
	request := op
	if op == "read" && slices.ContainsFunc(paths, bulky) {
		request, args = packed(op, args)
	}
	res, err := h.ask(ctx, request, args...)
	if err != nil {
		return nil, err
	}
	records, err := parseRecords(res)
	if err != nil {
		return nil, err
	}
	records, index := withComplaints(records, op, parseComplaints(res.stderr))
	results := make([]T, 0, len(records))
	for _, path := range paths {
		if isGlob(path) {
			for _, r := range records {
				if host.MatchGlob(path, r.path) && status.Of(r.err) != status.NotFound || r.path == path && status.Of(r.err) == status.Denied {
					results = append(results, convert(r))
				}
			}
		} else if i, found := index[path]; found {
			results = append(results, convert(records[i]))
		} else {
			results = append(results, convert(record{path: path, err: pathError(op, path, cmp.Or(parseComplaints(res.stderr).other, errGarbled))}))
		}
	}
	return results, nil
}

func splitGlob(glob string) []string {
	if rest, ok := strings.CutPrefix(glob, "/proc/*"); ok {
		glob = pidGlob + rest
	}
	slash := strings.LastIndexByte(glob[:strings.LastIndexByte(glob, '*')], '/')
	if dir := glob[:slash]; host.IsGlob(dir) {
		return []string{"g" + dir, glob[slash+1:]}
	}
	return []string{"d" + glob[:slash], glob[slash+1:]}
}

// withComplaints gives each path one record, with what was said of it on standard error.
func withComplaints(all []record, op string, said complaints) ([]record, map[string]int) {
	records, index := all[:0], make(map[string]int, len(all))
	for _, r := range all {
		if _, seen := index[r.path]; seen {
			continue
		}
		if r.err == nil && (len(r.data) == 0 || said.byPath[r.path] != nil) {
			r.err = said.about(op, r.path)
		}
		index[r.path] = len(records)
		records = append(records, r)
	}
	for path := range said.byPath {
		if _, seen := index[path]; !seen {
			index[path] = len(records)
			records = append(records, record{path: path, err: said.about(op, path)})
		}
	}
	return records, index
}

// Read implements host.Files.
func (h *Host) Read(ctx context.Context, paths ...string) ([]host.File, error) {
	return each(ctx, h, "read", nil, paths, record.file)
}

// ReadStart implements host.Files.
func (h *Host) ReadStart(ctx context.Context, paths ...string) ([]host.File, error) {
	return each(ctx, h, "start", []string{strconv.Itoa(host.StartBytes)}, paths, record.file)
}

func (r record) file() host.File {
	if len(r.data) > host.MaxRead {
		r.err = pathError("read", r.path, host.ErrTooLarge)
	}
	if r.err != nil {
		return host.File{Path: r.path, Err: r.err}
	}
	return host.File{Path: r.path, Data: r.data}
}

// Glob implements host.Files.
func (h *Host) Glob(ctx context.Context, paths ...string) ([]host.Match, error) {
	return each(ctx, h, "glob", nil, paths, record.match)
}

// Readable implements host.Files.
func (h *Host) Readable(ctx context.Context, paths ...string) ([]host.Match, error) {
	return each(ctx, h, "readable", nil, paths, record.match)
}

func (r record) match() host.Match { return host.Match{Path: r.path, Err: r.err} }

// Links implements host.Files.
func (h *Host) Links(ctx context.Context, paths ...string) ([]host.Link, error) {
	return each(ctx, h, "lstat", nil, paths, func(r record) host.Link {
		info := r.info()
		switch {
		case info.Err != nil:
		case info.Mode&fs.ModeSymlink == 0:
			info.Err = pathError("readlink", r.path, syscall.EINVAL)
		case info.Target == "":
			info.Err = pathError("readlink", r.path, syscall.EACCES)
		}
		return host.Link{Path: r.path, Target: info.Target, Err: info.Err}
	})
}

// Stat implements host.Files.
func (h *Host) Stat(ctx context.Context, links host.LinkMode, paths ...string) ([]host.Info, error) {
	if links == host.Follow {
		return each(ctx, h, "stat", nil, paths, record.info)
	}
	return each(ctx, h, "lstat", nil, paths, func(r record) host.Info {
		if len(r.data) > 0 {
			r.err = nil // another user's link in /proc can be described but not read
		}
		return r.info()
	})
}

// StatFS implements host.System.
func (h *Host) StatFS(ctx context.Context, mounts ...string) ([]host.Space, error) {
	return each(ctx, h, "statfs", []string{host.SpaceFormat}, mounts, func(r record) host.Space {
		if r.err != nil {
			return host.Space{Path: r.path, Err: r.err}
		}
		return host.ParseSpace(r.path, string(r.data))
	})
}

// Resolve implements host.Files.
func (h *Host) Resolve(ctx context.Context, path string) (host.Resolved, error) {
	res, err := h.ask(ctx, "resolve", path)
	if err != nil {
		return host.Resolved{}, err
	}
	if res.status != 0 {
		return host.Resolved{}, pathError("stat", path, errnoOf(res.stderr))
	}
	name, out, _ := bytes.Cut(res.output, []byte{0})
	paths := append(host.Ancestors(string(name)), string(name))
	lines := bytes.Split(bytes.TrimSpace(out), []byte("\n"))
	if len(lines) != len(paths) || paths[0] != "/" {
		return host.Resolved{}, errGarbled
	}
	infos := make([]host.Info, len(paths))
	for i := range infos {
		if infos[i] = (record{path: paths[i], data: lines[i]}).info(); infos[i].Err != nil {
			return host.Resolved{}, infos[i].Err
		}
		// A link is left only when readlink could not follow it.
		if infos[i].Mode&fs.ModeSymlink != 0 {
			return host.Resolved{}, h.whyUnresolved(ctx, path)
		}
	}
	return host.Resolved{Info: infos[len(infos)-1], Parents: infos[:len(infos)-1]}, nil
}

func (h *Host) whyUnresolved(ctx context.Context, path string) error {
	if infos, err := h.Stat(ctx, host.Follow, path); err == nil && len(infos) == 1 && infos[0].Err != nil {
		return infos[0].Err
	}
	return pathError("stat", path, syscall.ENOENT)
}
