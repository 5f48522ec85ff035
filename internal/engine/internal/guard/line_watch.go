package guard

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/status"
)

var errSwapped = status.Errorf(status.Unavailable, "a path changed while the command ran, so it may have led elsewhere; ask again, or use file_list")

// stamps gives each path's line of host.Stamps.
type stamps map[string]string

// watchPlaces notices if someone swaps a path between its judging and a program's opening it, even if they swap it back.
// That changes the ctime of both the entry and its directory, which only root can forge. Call unswapped once the program has ended.
func (h *Host) watchPlaces(ctx context.Context, places []place) (unswapped func() error, err error) {
	var swappable []string
	if rules := h.rules(); len(rules.Deny) > 0 || rules.MayList("/") != nil { // or else any path may be listed
		swappable, err = h.swappable(ctx, places)
	}
	if err != nil || len(swappable) == 0 {
		return func() error { return nil }, err
	}
	before, err := h.stamp(ctx, swappable)
	if err != nil {
		return nil, err
	}
	return func() error {
		after, err := h.stamp(ctx, swappable)
		if err == nil && slices.ContainsFunc(swappable, func(name string) bool {
			return before[name] != after[name] && before[path.Dir(name)] != after[path.Dir(name)]
		}) {
			return errSwapped
		}
		return err
	}, h.stillLead(ctx, places, before)
}

// swappable lists the steps on the way to the places that others than root could replace.
func (h *Host) swappable(ctx context.Context, places []place) (names []string, err error) {
	var ends []string
	for _, p := range places {
		ends = append(ends, p.given, p.leadsTo)
	}
	steps := map[string]host.Info{}
	for hops := 0; len(ends) > 0; hops++ {
		const mostHops = 40 // as in the kernel
		if hops > mostHops {
			return nil, errSwapped
		}
		wanted := map[string]bool{}
		for _, end := range ends {
			for _, name := range append(host.Ancestors(end), end) {
				wanted[name] = true
			}
		}
		infos, err := h.system.Stat(ctx, host.NoFollow, slices.Sorted(maps.Keys(wanted))...)
		if err != nil {
			return nil, err
		}
		ends = nil
		for _, info := range infos {
			if _, seen := steps[info.Path]; !seen && info.Mode&fs.ModeSymlink != 0 {
				ends = append(ends, joined(path.Dir(info.Path), info.Target))
			}
			steps[info.Path] = info
		}
	}
	for name, info := range steps {
		dir := steps[path.Dir(name)]
		if isExposed(dir) || dir.Mode&0o002 != 0 && info.UID != 0 {
			names = append(names, name)
		}
	}
	return names, nil
}

// stamp leaves out a path that is gone.
func (h *Host) stamp(ctx context.Context, names []string) (stamps, error) {
	all := slices.Clone(names)
	for _, name := range names {
		all = append(all, path.Dir(name))
	}
	slices.Sort(all)
	out, err := h.raw(ctx, host.Stamps(slices.Compact(all)))
	if err != nil && (len(out) == 0 || !errors.As(err, new(*host.ExitError))) {
		return nil, fmt.Errorf("others can change a path, and it cannot be watched: %w", late(err, "stat"))
	}
	found := stamps{}
	for record := range strings.SplitSeq(string(out), "//\n") {
		stamp, name, _ := strings.Cut(record, "|")
		found[name] = stamp
	}
	return found, nil
}

// stillLead repeats the resolving, now that any later change will show.
func (h *Host) stillLead(ctx context.Context, places []place, now stamps) error {
	leads := map[string]string{}
	for _, p := range places {
		leads[path.Dir(p.given)] = path.Dir(p.given)
		if isLink := strings.HasPrefix(now[p.given], "a"); isLink || p.given != p.leadsTo {
			leads[p.given] = p.leadsTo
		}
	}
	for name, want := range leads {
		switch got, err := h.system.Resolve(ctx, name); {
		case err == nil && got.Path != want:
			return errSwapped
		case err != nil && status.Of(err) != status.NotFound:
			return late(err, name)
		}
	}
	return nil
}
