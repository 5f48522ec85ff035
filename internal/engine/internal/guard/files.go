package guard

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/redact"
)

// Read implements host.Host.
func (h *Host) Read(ctx context.Context, paths ...string) ([]host.File, error) {
	return h.read(ctx, h.system.Read, paths)
}

// ReadStart implements host.Host. It serves only tables of sockets, since a part of other text could escape redaction.
func (h *Host) ReadStart(ctx context.Context, paths ...string) ([]host.File, error) {
	if i := slices.IndexFunc(paths, func(name string) bool { return path.Base(path.Dir(name)) != "net" }); i >= 0 {
		return nil, fmt.Errorf("%s is read only whole", paths[i])
	}
	return h.read(ctx, h.system.ReadStart, paths)
}

func (h *Host) read(ctx context.Context, read func(context.Context, ...string) ([]host.File, error), paths []string) ([]host.File, error) {
	for _, name := range paths {
		if !inTable(name) {
			return nil, fmt.Errorf("%s is not in the table of files that collectors read", name)
		}
	}
	files, err := read(ctx, h.using(paths)...)
	rules, unsettled := h.settled(ctx)
	if unsettled != nil {
		return nil, unsettled
	}
	noText := rules.MayShowText()
	for i, f := range files {
		if f.Path == mountinfo && f.Err == nil {
			h.keepMounts(f)
		}
		isCommand := strings.HasSuffix(f.Path, "/cmdline")
		switch refusal := rules.NotDenied(f.Path); {
		case refusal != nil:
			files[i] = host.File{Path: f.Path, Err: h.judged(refusal)}
		case isCommand && noText != nil:
			files[i] = host.File{Path: f.Path, Err: h.judged(noText)}
		case strings.HasSuffix(f.Path, "/maps") && len(rules.Deny) > 0:
			files[i].Data = h.screenMaps(f.Data)
		case isCommand && len(f.Data) > 0:
			args := strings.Split(strings.TrimRight(string(f.Data), "\x00"), "\x00")
			files[i].Data = []byte(strings.Join(redact.Args(args), "\x00") + "\x00")
		}
	}
	return files, late(err, firstSource(paths))
}

// screenMaps hides the denied files among those that a process has mapped.
func (h *Host) screenMaps(maps []byte) (screened []byte) {
	for line := range strings.Lines(string(maps)) {
		if at := strings.IndexByte(line, '/'); at >= 0 {
			shown := h.shownTarget("/", strings.TrimSuffix(line[at:], "\n"))
			line = line[:at+1] + strings.TrimPrefix(shown, "/") + "\n" // still a path, to its parser
		}
		screened = append(screened, line...)
	}
	return screened
}

// Glob implements host.Host.
func (h *Host) Glob(ctx context.Context, paths ...string) ([]host.Match, error) {
	matches, err := h.system.Glob(ctx, h.using(paths)...)
	return screen(ctx, h, paths, matches, err, matchPath, refusedMatch)
}

// Readable implements host.Host.
func (h *Host) Readable(ctx context.Context, paths ...string) ([]host.Match, error) {
	matches, err := h.system.Readable(ctx, paths...)
	return screen(ctx, h, paths, matches, err, matchPath, refusedMatch)
}

func matchPath(m *host.Match) (string, *string) { return m.Path, nil }

func refusedMatch(name string, err error) host.Match { return host.Match{Path: name, Err: err} }

// Links implements host.Host.
func (h *Host) Links(ctx context.Context, paths ...string) ([]host.Link, error) {
	links, err := h.system.Links(ctx, h.using(paths)...)
	return screen(ctx, h, paths, links, err,
		func(l *host.Link) (string, *string) { return l.Path, &l.Target },
		func(name string, err error) host.Link { return host.Link{Path: name, Err: err} })
}

// Stat implements host.Host.
func (h *Host) Stat(ctx context.Context, links host.LinkMode, paths ...string) (infos []host.Info, err error) {
	if links == host.Follow {
		infos, err = h.statReachable(ctx, paths)
	} else {
		infos, err = h.system.Stat(ctx, links, paths...)
	}
	return screen(ctx, h, paths, infos, err,
		func(i *host.Info) (string, *string) { return i.Path, &i.Target },
		func(name string, err error) host.Info { return host.Info{Path: name, Err: err} })
}

// screen applies the deny list: a denied path that was asked for by name is refused, one that a glob
// found is left out, and a link to one does not say where it leads.
func screen[T any](ctx context.Context, h *Host, asked []string, entries []T, err error,
	open func(*T) (name string, target *string), refuse func(string, error) T,
) ([]T, error) {
	if len(h.target.Paths.Deny) == 0 {
		return entries, late(err, firstSource(asked))
	}
	rules, unsettled := h.settled(ctx)
	if err = cmp.Or(err, unsettled); err != nil {
		return nil, late(err, firstSource(asked))
	}
	kept := entries[:0]
	for _, e := range entries {
		name, target := open(&e)
		if err := rules.NotDenied(name); err == nil {
			if target != nil {
				*target = h.shownTarget(name, *target)
			}
			kept = append(kept, e)
		} else if slices.Contains(asked, name) {
			kept = append(kept, refuse(name, h.judged(err)))
		}
	}
	return kept, nil
}

// UnlessDenied implements host.Host. Reading the table has settled the rules.
func (h *Host) UnlessDenied(name string) string {
	if len(h.target.Paths.Deny) == 0 {
		return name
	}
	return h.shownTarget("/", name)
}

func (h *Host) shownTarget(link, target string) string {
	// The kernel's mark stays, so that the space that a hidden file holds can be reported as not seen.
	name, deleted := strings.CutSuffix(target, " (deleted)")
	full := name
	if !path.IsAbs(name) {
		full = path.Join(path.Dir(link), name)
	}
	switch {
	case target == "" || h.rules().NotDenied(path.Clean(full)) == nil:
		return target
	case deleted:
		return host.Hidden + " (deleted)"
	}
	return host.Hidden
}

// using records where facts come from.
func (h *Host) using(paths []string) []string {
	last := ""
	for _, name := range paths {
		if s := source(name); s != last {
			h.use(s)
			last = s
		}
	}
	return paths
}

func source(name string) string {
	for _, tree := range []string{"/proc/", "/sys/"} {
		if strings.HasPrefix(name, tree) {
			return tree[:len(tree)-1]
		}
	}
	return name
}

func firstSource(paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	return source(paths[0])
}
