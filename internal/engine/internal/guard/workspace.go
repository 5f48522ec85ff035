package guard

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/python"
	"github.com/auscult/auscult/internal/scan"
	"github.com/auscult/auscult/internal/status"
)

// Granted implements host.Workspace.
func (h *Host) Granted(ctx context.Context, name string) (host.Resolved, error) {
	if err := h.judged(h.rules().Granted(name)); err != nil {
		return host.Resolved{}, err
	}
	file, err := h.Resolve(ctx, name)
	if err == nil {
		err = h.judged(h.rules().Granted(file.Path))
	}
	if err == nil && host.IsGlob(file.Path) {
		err = fmt.Errorf(`%s has a "*" in its name, which the dev toolset cannot read below`, file.Path)
	}
	if err != nil {
		return host.Resolved{}, err
	}
	h.note(&h.trail.Rules, "read "+h.rules().Grant(file.Path))
	return file, nil
}

// PythonSite implements host.Workspace.
func (h *Host) PythonSite(ctx context.Context, dir string) (python.Site, error) {
	site, err := h.Granted(ctx, dir)
	if err != nil {
		return python.Site{}, err
	}
	h.use(site.Path)
	var globs []string
	for _, glob := range python.SiteGlobs() {
		globs = append(globs, site.Path+"/"+glob)
	}
	infos, err := h.system.Stat(ctx, host.NoFollow, globs...)
	if err != nil {
		return python.Site{}, late(err, site.Path)
	}
	linked := map[string]bool{}
	for _, info := range infos {
		linked[info.Path] = info.Mode&fs.ModeSymlink != 0
	}
	var listed, names, places []string
	rules := h.rules()
	for _, info := range infos {
		name, err := info.Path, info.Err
		if err == nil && (linked[name] || linked[path.Dir(name)]) {
			var target host.Resolved
			target, err = h.Granted(ctx, name)
			info = target.Info
		}
		if err == nil && len(rules.Deny) > 0 {
			err = h.judged(rules.NotDenied(name))
		}
		switch {
		case errors.Is(err, fs.ErrPermission) && path.Dir(name) == site.Path:
			return python.Site{}, err
		case status.Of(err) == status.NotFound:
		case err != nil:
			h.Missed("some distributions", err)
			listed = append(listed, "")
		case info.Mode.IsDir():
			listed = append(listed, name)
		case !host.IsGlob(info.Path):
			names, places = append(names, name), append(places, info.Path)
		}
	}
	files := map[string][]byte{}
	if len(places) > 0 {
		read, err := h.system.Read(ctx, places...)
		if err != nil {
			return python.Site{}, late(err, site.Path)
		}
		for i, f := range read {
			if h.Missed(names[i], f.Err); f.Err == nil {
				files[names[i]] = f.Data
			} else {
				listed = append(listed, "")
			}
		}
	}
	found := python.ParseSite(slices.DeleteFunc(slices.Clone(listed), func(dir string) bool { return dir == "" }), files)
	found.Partial = slices.Contains(listed, "")
	return found, nil
}

// Scan implements host.Workspace.
func (h *Host) Scan(ctx context.Context, s host.Scanner, at host.Resolved) (scan.Report, error) {
	const mostFiles, batch = 20_000, 500
	if err := h.judged(h.rules().Granted(at.Path)); err != nil {
		return scan.Report{}, err
	}
	files, err := h.sources(ctx, at, s.Suffix)
	if err != nil {
		return scan.Report{}, err
	}
	if len(files) > mostFiles {
		return scan.Report{}, fmt.Errorf("%s holds more than %d %s files; scan one directory of it", at.Path, mostFiles, s.Suffix)
	}
	all := scan.Report{Files: len(files)}
	for some := range slices.Chunk(files, batch) {
		out, failure := h.output(ctx, s.Command(some))
		part, err := s.Parse(out)
		if err != nil && failure != nil {
			return all, failure
		} else if err != nil {
			return all, fmt.Errorf("%s printed no report: %w", s.Name, err)
		}
		for _, skipped := range part.Skipped {
			h.Missed(skipped.Path, errors.New(skipped.Why))
		}
		all.Findings, all.Silenced = append(all.Findings, part.Findings...), all.Silenced+part.Silenced
	}
	return all, nil
}

// sources lists the regular files that the caller may read, outside the folders of other people's code.
func (h *Host) sources(ctx context.Context, at host.Resolved, suffix string) (files []string, err error) {
	rules := h.rules()
	visit := func(info host.Info) error {
		switch {
		case scan.IsForeign(strings.TrimPrefix(info.Path, at.Path)):
		case info.Err != nil:
			h.Missed("files in "+info.Path, info.Err)
		case !strings.HasSuffix(info.Path, suffix) || info.Mode.IsDir():
		case !info.Mode.IsRegular():
			h.Missed(info.Path, errors.New("only regular files are scanned"))
		case rules.MayRead(info.Path) != nil:
			h.Missed(info.Path, errNeverShown)
		default:
			files = append(files, info.Path)
		}
		return nil
	}
	if at.Mode.IsDir() {
		err = h.Walk(ctx, at.Path, 0, visit)
	} else {
		err = visit(at.Info)
	}
	slices.Sort(files)
	return files, err
}

var errNeverShown = errors.New("policy does not show the text of such files")
