package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/auscult/auscult/internal/command"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/status"
)

// mostOperands bounds what a "*" expands to.
const mostOperands = 1000

var errAutomount = errors.New("an automount that is not mounted now, and looking would mount it")

// place is a path as a program is given it, and where that leads. Only the last component of given can be a
// link, which the program may show or follow.
type place struct{ given, leadsTo string }

// located is a line's paths: its operands, and all of them. A walk must keep out of the automounts in avoid.
type located struct {
	operands, all []place
	avoid         []string
}

// locate replaces a line's paths with those that policy judged.
func (h *Host) locate(ctx context.Context, line *command.Line) (at located, err error) {
	rules, err := h.settled(ctx)
	if err != nil {
		return at, err
	}
	for _, name := range line.Entry.Reads {
		if err := h.judged(rules.NotDenied(name)); err != nil {
			return at, err
		}
	}
	var mounts []linux.Mount
	var beside sync.WaitGroup
	defer beside.Wait()
	if line.Entry.Visits != "" {
		beside.Go(func() { mounts = h.readMounts(ctx) })
	}
	var operands []command.Arg
	for a := range line.Values() {
		found, err := h.places(ctx, *a)
		if err != nil {
			return at, err
		}
		for _, p := range found {
			if a.Value = p.given; a.Flag == "" {
				operands, at.operands = append(operands, *a), append(at.operands, p)
			}
		}
		if a.Kind.IsPath() {
			at.all = append(at.all, found...)
		}
		if len(operands) > mostOperands {
			return at, fmt.Errorf("the line names more than %d paths; name their directory", mostOperands)
		}
	}
	line.Operands = operands
	beside.Wait()
	at.avoid, err = h.survey(ctx, *line, at.operands, mounts)
	return at, err
}

func (h *Host) places(ctx context.Context, a command.Arg) ([]place, error) {
	switch {
	case a.Kind == command.Word, a.Kind == command.Pattern:
		return []place{{given: a.Value}}, nil
	case a.Kind == command.Interface:
		return []place{{given: a.Value}}, h.hasInterface(ctx, a.Value)
	case a.Kind.LocalNames() != "":
		return []place{{given: a.Value}}, h.knowsLocally(ctx, a.Kind.LocalNames(), a.Value)
	case !host.IsGlob(a.Value):
		p, err := h.place(ctx, a.Value, a.Kind)
		return []place{p}, err
	}
	matches, err := h.matches(ctx, a.Value)
	var found []place
	for _, m := range matches {
		p, err := place{m.Path, m.Path}, error(nil)
		if isLink := m.Mode&fs.ModeSymlink != 0; isLink || a.Kind != command.Path {
			p, err = h.place(ctx, m.Path, a.Kind)
		} else if a.Slash && !m.Mode.IsDir() {
			continue
		}
		if h.Missed(m.Path, err); err == nil {
			found = append(found, p)
		}
	}
	if err == nil && len(found) == 0 {
		err = h.noMatch(a.Value)
	}
	return found, err
}

func (h *Host) noMatch(glob string) error {
	return status.Errorf(status.NotFound, "nothing that may be shown matches %s on %s", glob, h.Name())
}

// place judges a path both where it is and where it leads.
func (h *Host) place(ctx context.Context, name string, kind command.Kind) (place, error) {
	file, err := h.Resolve(ctx, name)
	if err == nil && file.Path != name {
		var beside sync.WaitGroup
		err = h.approach(ctx, file.Path, &beside)
		beside.Wait()
	}
	switch {
	case err == nil && kind == command.File:
		if _, err = h.rules().MayOpen(name, file); err == nil && !file.Mode.IsRegular() {
			err = fmt.Errorf("%s is a %s, %w", name, host.Kind(file.Mode), host.ErrNotRegular)
		}
		return place{file.Path, file.Path}, h.judged(err)
	case err == nil && kind == command.Directory && !file.Mode.IsDir():
		return place{}, fmt.Errorf("%s is a %s, which the program would open; name a directory", name, host.Kind(file.Mode))
	case err == nil && kind == command.Directory:
		return place{file.Path, file.Path}, nil
	case err == nil && file.Path == name:
		return place{name, name}, nil
	case err != nil && (kind != command.Path || status.Of(err) != status.NotFound):
		return place{}, err
	}
	// The name holds a link, or leads nowhere. Restricted to a granted link, we may not list what holds it.
	dir, dirErr := h.system.Resolve(ctx, path.Dir(name))
	if dirErr != nil {
		return place{}, cmp.Or(err, dirErr)
	}
	given := path.Join(dir.Path, path.Base(name))
	if refusal := h.judged(h.rules().MayList(given)); refusal != nil || err == nil {
		return place{given, file.Path}, refusal
	}
	if links, _ := h.Links(ctx, given); len(links) != 1 || links[0].Err != nil || strings.HasPrefix(links[0].Target, host.Hidden) {
		return place{}, err
	}
	return place{given, given}, nil
}

// Expand implements host.Host.
func (h *Host) Expand(ctx context.Context, operand string) ([]string, error) {
	if !host.IsGlob(operand) {
		return []string{operand}, nil
	}
	matches, err := h.matches(ctx, operand)
	var names []string
	for _, m := range matches {
		names = append(names, path.Join(path.Dir(operand), path.Base(m.Path)))
	}
	return names, err
}

// matches expands the last component of a path, in order of name.
func (h *Host) matches(ctx context.Context, glob string) ([]host.Info, error) {
	dir, err := h.place(ctx, path.Dir(glob), command.Path)
	if err != nil {
		return nil, err
	}
	if host.IsGlob(dir.leadsTo) {
		return nil, fmt.Errorf(`%s leads to a name that holds "*"; use find`, path.Dir(glob))
	}
	pattern := path.Join(dir.leadsTo, path.Base(glob))
	mounts := topMounts(h.readMounts(ctx), func(at string) bool { return host.MatchGlob(pattern, at) })
	if err := h.noneHung(ctx, mounts); err != nil {
		return nil, err
	}
	matches, err := h.Stat(ctx, host.NoFollow, pattern)
	if err != nil {
		return nil, err
	}
	matches = slices.DeleteFunc(matches, func(m host.Info) bool {
		if slices.ContainsFunc(mounts, func(at linux.Mount) bool { return at.Path == m.Path && at.Type == "autofs" }) {
			m.Err = errAutomount
		}
		if m.Err == nil && !host.MatchName(path.Base(glob), h.Screened(path.Base(m.Path))) {
			return true // or the pattern could spell out what the name hides
		}
		h.Missed(m.Path, m.Err)
		return m.Err != nil
	})
	slices.SortFunc(matches, func(a, b host.Info) int { return strings.Compare(a.Path, b.Path) })
	if len(matches) > mostOperands {
		return nil, fmt.Errorf("%s matches more than %d paths; name their directory", glob, mostOperands)
	} else if len(matches) == 0 {
		return nil, h.noMatch(glob)
	}
	return matches, nil
}

// survey looks at the mounts that a program would touch. It refuses if one hangs, and lists those that entering would mount.
func (h *Host) survey(ctx context.Context, line command.Line, places []place, all []linux.Mount) (avoid []string, err error) {
	visits := line.Entry.Visits
	if visits == "" || visits == command.Mounts && len(places) > 0 {
		return nil, nil
	}
	if len(all) == 0 {
		return nil, status.Errorf(status.Unavailable, "the mounts cannot be listed, so %s could hang on one; mount /proc", line.Program)
	}
	mounts := topMounts(all, func(at string) bool {
		return visits == command.Mounts || visits == command.AllMounts || slices.ContainsFunc(places, func(p place) bool {
			return visits == command.Tree && linux.Within(at, p.leadsTo) || path.Dir(at) == p.leadsTo
		})
	})
	if err := h.noneHung(ctx, mounts); err != nil || visits != command.Tree {
		return nil, err
	}
	for _, m := range mounts {
		at := m.Path
		if m.Type == "debugfs" { // the kernel mounts tracefs there
			at += "/tracing"
		} else if m.Type != "autofs" {
			continue
		}
		if line.Entry.Handler != command.Find && line.Entry.Handler != command.Du {
			return nil, status.Errorf(status.Unavailable, "%s is %w", h.shownTarget("/", at), errAutomount)
		}
		h.Missed(h.shownTarget("/", at), errAutomount)
		for _, p := range places { // a program knows it by the name that it was given
			if p.leadsTo != "" && linux.Within(at, p.leadsTo) {
				avoid = append(avoid, path.Join(p.given, strings.TrimPrefix(at, p.leadsTo)))
			}
		}
	}
	return avoid, nil
}

// topMounts keeps the wanted mounts that no later one hides.
func topMounts(all []linux.Mount, wanted func(at string) bool) (mounts []linux.Mount) {
	seen := map[string]bool{}
	for _, m := range slices.Backward(all) {
		if !seen[m.Path] && wanted(m.Path) {
			mounts = append(mounts, m)
		}
		seen[m.Path] = true
	}
	return mounts
}

func (h *Host) noneHung(ctx context.Context, mounts []linux.Mount) error {
	mounts = slices.DeleteFunc(slices.Clone(mounts), func(m linux.Mount) bool { return !m.CanHang() })
	if len(mounts) == 0 {
		return nil
	}
	spaces, err := h.StatFS(ctx, mounts...)
	for _, s := range spaces {
		if errors.Is(s.Err, errHung) {
			return status.Errorf(status.Timeout, "%s: %w, and the command would hang on it; name other paths, or use disk_usage or process_info",
				h.shownTarget("/", s.Path), errHung)
		}
	}
	return err
}
