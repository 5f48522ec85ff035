package replay

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
)

func failure(name string, err error) error { return &fs.PathError{Op: "open", Path: name, Err: err} }

// find walks to an entry as the kernel would.
func (f *Machine) find(name string, last host.LinkMode) (*entry, error) {
	at, rest := "/", strings.Split(name, "/")
	for hops := 0; len(rest) > 0; {
		next := path.Join(at, rest[0])
		rest = rest[1:]
		switch e := f.files[next]; {
		case e == nil:
			return nil, failure(name, syscall.ENOENT)
		case e.options["denied"] != "" && len(rest) > 0:
			return nil, failure(name, syscall.EACCES)
		case e.info.Target == "" || len(rest) == 0 && last == host.NoFollow:
			at = next
		case hops > 40:
			return nil, failure(name, syscall.ELOOP)
		default:
			if hops++; path.IsAbs(e.info.Target) {
				at = "/"
			}
			rest = append(strings.Split(e.info.Target, "/"), rest...)
		}
	}
	return f.files[at], nil
}

func (e *entry) access() error {
	if e.options["denied"] != "" {
		return failure(e.info.Path, syscall.EACCES)
	}
	return nil
}

func (e *entry) read() ([]byte, error) {
	if !e.info.Mode.IsRegular() {
		return nil, failure(e.info.Path, host.ErrNotRegular)
	}
	data := e.versions[0]
	if len(e.versions) > 1 {
		e.versions = e.versions[1:]
	}
	if err := e.access(); err != nil {
		return nil, err
	}
	return bytes.Clone(data), nil
}

func (f *Machine) children(dir string) []string {
	var names []string
	for name := range maps.Keys(f.files) {
		if name != "/" && path.Dir(name) == dir {
			names = append(names, path.Base(name))
		}
	}
	slices.Sort(names)
	return names
}

func (f *Machine) expand(glob string) []host.Match {
	if !host.IsGlob(glob) {
		return []host.Match{{Path: glob}}
	}
	var matches []host.Match
	base := path.Base(glob)
	for _, parent := range f.expand(path.Dir(glob)) {
		dir, err := f.find(parent.Path, host.Follow)
		if err = cmp.Or(parent.Err, err); err == nil {
			err = dir.access()
		}
		if errors.Is(err, fs.ErrPermission) {
			matches = append(matches, host.Match{Path: path.Join(parent.Path, base), Err: err})
		}
		if err != nil {
			continue
		}
		for _, name := range f.children(dir.info.Path) {
			if name = path.Join(parent.Path, name); host.MatchGlob(glob, name) {
				matches = append(matches, host.Match{Path: name})
			}
		}
	}
	return matches
}

func each[T any](f *Machine, links host.LinkMode, paths []string, look func(name string, e *entry, err error) T) ([]T, error) {
	defer f.lock()()
	var results []T
	for _, glob := range paths {
		for _, m := range f.expand(glob) {
			e, err := (*entry)(nil), m.Err
			if err == nil {
				e, err = f.find(m.Path, links)
			}
			results = append(results, look(m.Path, e, err))
		}
	}
	return results, nil
}

// Read implements host.System.
func (f *Machine) Read(_ context.Context, paths ...string) ([]host.File, error) {
	return each(f, host.Follow, paths, func(name string, e *entry, err error) host.File {
		var data []byte
		if err == nil {
			data, err = e.read()
		}
		return host.File{Path: name, Data: data, Err: err}
	})
}

// Glob implements host.System.
func (f *Machine) Glob(_ context.Context, paths ...string) ([]host.Match, error) {
	return each(f, host.NoFollow, paths, func(name string, _ *entry, err error) host.Match { return host.Match{Path: name, Err: err} })
}

// Readable implements host.System.
func (f *Machine) Readable(_ context.Context, paths ...string) ([]host.Match, error) {
	return each(f, host.Follow, paths, func(name string, e *entry, err error) host.Match {
		if err == nil {
			err = e.access()
		}
		return host.Match{Path: name, Err: err}
	})
}

// Links implements host.System.
func (f *Machine) Links(_ context.Context, paths ...string) ([]host.Link, error) {
	return each(f, host.NoFollow, paths, func(name string, e *entry, err error) host.Link {
		switch {
		case err != nil:
			return host.Link{Path: name, Err: err}
		case e.access() != nil:
			return host.Link{Path: name, Err: e.access()}
		case e.info.Target == "":
			return host.Link{Path: name, Err: failure(name, syscall.EINVAL)}
		}
		return host.Link{Path: name, Target: e.info.Target}
	})
}

// Stat implements host.System. A link to a deleted file leads to the entry named "FILE (deleted)".
func (f *Machine) Stat(_ context.Context, links host.LinkMode, paths ...string) ([]host.Info, error) {
	return each(f, links, paths, func(name string, e *entry, err error) host.Info {
		if err != nil {
			return host.Info{Path: name, Err: err}
		}
		info := e.info
		if strings.HasSuffix(info.Path, " (deleted)") {
			info.Links = 0
		}
		info.Path = name
		return info
	})
}

// Resolve implements host.System.
func (f *Machine) Resolve(_ context.Context, name string) (host.Resolved, error) {
	defer f.lock()()
	e, err := f.find(name, host.Follow)
	if err != nil {
		return host.Resolved{}, err
	}
	r := host.Resolved{Info: e.info}
	for _, dir := range host.Ancestors(e.info.Path) {
		r.Parents = append(r.Parents, f.files[dir].info)
	}
	return r, nil
}

// Walk implements host.System.
func (f *Machine) Walk(_ context.Context, dir string, depth int, visit func(host.Info) error) error {
	unlock := f.lock()
	top, err := f.find(dir, host.NoFollow)
	if err == nil {
		err = top.access()
	}
	var infos []host.Info
	if err == nil {
		infos = f.below(top, depth)
	}
	unlock()
	for i := 0; i < len(infos) && err == nil; i++ {
		err = visit(infos[i])
	}
	return err
}

func (f *Machine) below(dir *entry, depth int) (infos []host.Info) {
	for _, name := range f.children(dir.info.Path) {
		if strings.HasSuffix(name, " (deleted)") {
			continue
		}
		e := f.files[path.Join(dir.info.Path, name)]
		infos = append(infos, e.info)
		switch {
		case !e.info.Mode.IsDir() || depth == 1 || e.info.Dev != dir.info.Dev:
		case e.access() != nil:
			infos = append(infos, host.Info{Path: e.info.Path, Err: e.access()})
		default:
			infos = append(infos, f.below(e, depth-1)...)
		}
	}
	return infos
}

// ReadStart implements host.System.
func (f *Machine) ReadStart(ctx context.Context, paths ...string) ([]host.File, error) {
	files, err := f.Read(ctx, paths...)
	for i, file := range files {
		files[i].Data = file.Data[:min(len(file.Data), host.StartBytes)]
	}
	return files, err
}

// Descriptors implements host.System, and gives no more than it must.
func (f *Machine) Descriptors(ctx context.Context, search host.DescriptorSearch) (held host.Held, err error) {
	links, err := f.Links(ctx, "/proc/*/fd/*")
	for _, link := range links {
		held.Add(link)
	}
	held.Descriptors = slices.DeleteFunc(held.Descriptors, func(d linux.Descriptor) bool { return !search.Keeps(d) })
	return held, err
}
